import json
import re
from concurrent.futures import ThreadPoolExecutor
from string import Formatter

import pytest

import agentgraph_lab as agl
from agentgraph_lab.chain import say
from agentgraph_lab.report.charts import chart_svg
from agentgraph_lab.report.chinese_labels import in_chinese
from agentgraph_lab.report.export.row_level import without_rows
from agentgraph_lab.report.prose import catalogue, paragraph, plain
from agentgraph_lab.report.slots import slotted
from agentgraph_lab.report.snapshot import main_charts
from agentgraph_lab.report.voice import as_worded

WHY = "为什么3月销售额下降了？"


def ask(question, frame):
    return agl.investigate(question, {"订单": frame}, model=False)


def test_the_catalogues_have_the_same_keys_and_placeholders():
    def slots(language):
        return {
            key: {name for _, name, *_ in Formatter().parse(text) if name}
            for key, text in catalogue(language).items()
        }

    assert slots("zh") == slots("en")


def test_a_missing_message_is_shown_in_english(monkeypatch):
    monkeypatch.delitem(catalogue("zh"), "run.empty")
    with as_worded("zh"):
        assert plain(say("run.empty")) == "It gave no rows."


def test_the_supply_chain_is_traced_as_in_english():
    chinese, english = (
        agl.investigate(question, workspace="supply-chain", model=False)
        for question in (
            "为什么本月外调品比例增加了？",
            "Why did the share of external transfers rise this month?",
        )
    )
    assert (chinese.goal.pattern, chinese.goal.params) == (
        english.goal.pattern,
        english.goal.params,
    )
    assert [(s.name, s.status) for s in chinese.steps] == [
        (s.name, s.status) for s in english.steps
    ]
    assert list(chinese.findings["subject"]) == list(english.findings["subject"])
    assert re.search(
        "2025年12月，外调品比例上升了.*Cinnabar.*供应商延迟.*库存短缺率", chinese.answer
    )


@pytest.mark.parametrize(
    ("question", "said"),
    [
        (WHY, "细分“地区 = 华东”"),
        ("按月统计订单数", "订单数最低的是2024年3月"),
        ("华东和华南的客单价有差异吗？", "属于随机波动"),
        ("各地区销售额的趋势如何？", "华东由约"),
        ("哪些因素影响退货率？", "退货率随渠道而不同"),
        ("如果价格上涨10%，利润会怎样？", "利润将从"),
    ],
)
def test_all_that_is_shown_is_chinese(orders, question, said):
    inv = ask(question, orders)
    assert said in inv.answer
    assert re.search(r"[^ ]\[s\d+\]。", inv.answer)
    run = inv._snapshot()
    texts = [inv.answer, *inv.findings["summary"], *(step.title for step in inv.steps)]
    for step in run["steps"]:
        texts += [step["why"], *(span["text"] for span in step["verdict"])]
    for chart in main_charts(run):
        texts += re.findall(r"<text[^>]*>([^<]*)", chart_svg(chart))
    assert set(re.findall("[A-Za-z]{2,}", " ".join(texts))) <= {"True", "False"}


def test_a_choice_is_replied_to_as_it_is_shown(orders):
    question = "华中地区的销售额是多少"
    inv = ask(question, orders)
    assert list(inv.pending.choices) == ["忽略这个词"]
    assert "已忽略“华中”" in inv.reply("忽略这个词").answer
    # As when the notebook is run again from the top.
    assert ask(question, orders).reply("忽略这个词").status == "done"


def test_runs_on_different_threads_keep_their_own_language(orders):
    questions = ["哪个地区的销售额最高？", "Which 地区 has the highest 销售额?"] * 2
    alone = [ask(question, orders).answer for question in questions[:2]]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda q: ask(q, orders).answer, questions)) == alone * 2
    assert "最高的是" in alone[0]
    assert "is highest for" in alone[1]


def test_rows_are_withheld_in_chinese_too(orders):
    frame = orders.copy()
    row = frame.index[frame["日期"] == "2024-03-12"][0]
    frame.loc[row, ["订单号", "销售额"]] = 424242, 987654.0
    inv = ask("为什么3月销售额上升了？", frame)
    inv.edit("by_dimension", params={"where": "\"客户\" <> '张三'"})
    inv.drop_step("history", reason="李四要求的")
    whole = json.dumps(inv._snapshot(), ensure_ascii=False)
    bare = json.dumps(without_rows(inv._snapshot()), ensure_ascii=False)
    for secret in ("424242", "987,654", "张三", "李四"):
        assert secret in whole
        assert secret not in bare
    assert "明细已略去" in bare


def test_an_error_is_withheld_in_chinese_too(orders):
    run = ask("销售额是多少", orders)._snapshot()
    with as_worded("zh"):
        failed = say("run.caveat.failed", step="s1", problem="Could not convert '王五'.")
        run["caveats"] = [paragraph([failed], {})]
    assert "王五" not in str(without_rows(run))


@pytest.mark.parametrize(
    ("argument", "label", "chinese"),
    [
        ("period", "Q2 2023", "2023年第二季度"),
        ("period", "1–12 March 2024", "2024年3月1日至12日"),
        ("period", "November 2023 – March 2024", "2023年11月至2024年3月"),
        ("period", "14:05 on 3 June 2024", "2024年6月3日14:05"),
        ("metric", "average x", "平均x"),
        ("metric", "number of orders", "订单数"),
        ("where", "x > 5 and brand = Salt and Pepper", "x > 5 且 brand = Salt and Pepper"),
        ("name", "average Joe", "average Joe"),
        ("name", "May", "May"),
        ("word", "March 2024", "March 2024"),
    ],
)
def test_labels_are_translated_and_the_datas_text_is_not(argument, label, chinese):
    assert in_chinese(label, argument, {"May": "May", "brand": "brand"}) == chinese


def test_a_models_rewording_may_not_turn_a_chinese_sentence_round():
    with as_worded("zh"):
        parts = slotted(say("change.mix.against.up", dimension="x", metric="average y", amount=3))
        assert (
            plain(parts.refilled("各{a}的{b}均上升，共增加{c}。", WHY))
            == "各x的平均y均上升，共增加3。"
        )
        assert parts.refilled("各{a}的{b}均下降，共减少{c}。", WHY) is None


def test_a_saved_pattern_is_found_by_its_chinese_question(orders):
    ask(WHY, orders).save_pattern("sales-review")
    again = ask("2月的营收怎么掉了", orders)
    assert (again.goal.pattern, again.goal.labels["period"]) == ("sales-review", "February 2024")
