import json
import random

import pytest

from agentgraph_lab.chain import Goal, Question
from agentgraph_lab.chain.language import language_of
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.reading import match_score
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.chinese.dates import number
from agentgraph_lab.knowledge.reading.chinese.lexicon import words_in
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.patterns import read_question
from agentgraph_lab.sources.opening import open_source

ENGLISH = "order_id date region channel customer price quantity revenue cost profit returned"
# Each Chinese question, and an English one that must give the same goal.
PAIRS = {
    "为什么3月销售额下降了？": "Why did revenue fall in March?",
    "华东地区上周的订单数为什么减少？": "Why did orders fall in 华东 last week?",
    "為什麼去年第四季度的銷售額下降？": "Why did revenue fall in Q4 2023?",
    "３月５日的营收为什么这么低？": "Why was revenue so low on 5 March?",
    "最近七天订单量为何减少": "Why did orders fall in the last 7 days?",
    "与1月相比，3月的利润为什么下滑了15%？": "Why did profit fall in March vs January?",
    "3月销售额环比下降的原因是什么": "Why did revenue fall in March?",
    "除了华东，3月销售额为什么下降": "Why did revenue fall in March, excluding 华东?",
    "为什么3月销售额没有增长": "Why didn't revenue grow in March?",
    "哪个渠道导致了3月销售额下降": "Which channel drove the fall in revenue in March?",
    "哪个地区的销售额最高？": "Which region has the highest revenue?",
    "按月统计订单数": "number of orders by month",
    "退货率最低的两个地区": "Which 2 regions have the lowest return rate?",
    "3月卖了多少钱": "What is revenue in March?",
    "销售额最低的三个月": "bottom 3 months by revenue",
    "利润排名前5的客户有哪些": "top 5 customers by profit",
    "单价大于50的订单有多少": "How many orders have price over 50?",
    "没有退货的订单有多少": "How many orders were not returned?",
    "线上的销售额占比是多少": "What is the share of revenue from 线上?",
    "11月以来销售额的中位数": "median revenue since November",
    "和平899号店的利润": "total profit for 和平899号店",
    "华东和华南的客单价有差异吗？": "Compare revenue per order for 华东 vs 华南",
    "线上退货率是否高于门店": "Is the return rate higher for 线上 than 门店?",
    "销售额的趋势如何？": "What is the trend of revenue?",
    "销售额是从什么时候开始下降的": "When did revenue start to fall?",
    "哪些因素影响退货率？": "What drives the return rate?",
    "单价对退货率有影响吗": "Does price affect the return rate?",
    "如果价格上涨10%，利润会怎样？": "What would happen to profit if price rose 10%?",
    "假如华东的成本降低一成，利润会怎么变": "What would profit be if cost fell 10% in 华东?",
}


def reader(frame):
    source, schema = understand(open_source({"sales_log": frame}), Domain())

    def read(question, **more):
        def query(tree):
            return source.run(source.render(tree), seconds=30).frame

        return read_question(Asked(question, schema, query, **more))

    return read


@pytest.fixture(scope="module")
def chinese(orders):
    return reader(orders)


@pytest.fixture(scope="module")
def english(orders):
    return reader(orders.set_axis(ENGLISH.split(), axis=1))


def meaning(goal, names=()):
    assert isinstance(goal, Goal), goal
    params = json.dumps(goal.params, ensure_ascii=False).replace('\\"', "")
    for name, other in zip(names, ENGLISH.split(), strict=False):
        params = params.replace(name, other)
    return goal.pattern, goal.premise, params


@pytest.mark.parametrize("question", PAIRS)
def test_it_reads_as_the_english_does_whatever_the_columns_are_called(
    question, chinese, english, orders
):
    wanted = meaning(english(PAIRS[question]))
    assert meaning(english(question)) == wanted
    assert meaning(chinese(question), orders.columns) == wanted


@pytest.mark.parametrize(
    ("question", "word"),
    [
        ("为什么3月华中地区的销售额下降", "华中"),
        ("为什么3月净推荐值下降", "净推荐值"),
        ("为什么春节销售额下降", "春节"),
        ("各地区会员的销售额", "会员"),
        ("如果单价上涨10%，海外利润会怎样", "海外"),
        ("为什么3月运费上涨", "运费"),
    ],
)
def test_what_cannot_be_placed_is_asked_about_as_typed(chinese, question, word):
    asked = chinese(question)
    assert isinstance(asked, Question)
    assert asked.text.args["word"] == word


def test_a_reply_may_be_a_chinese_phrase(chinese):
    question = "为什么2019年3月销售额下降"
    goal = chinese(question, replies={chinese(question).key: "今年二月"})
    assert goal.params["period"][0].startswith("2024-02-01")


def test_a_follow_up_changes_only_what_it_names(chinese):
    first = chinese("为什么3月销售额下降了？")
    assert chinese("那2月呢？", previous=first).labels["period"] == "February 2024"
    narrowed = chinese("只看线上", previous=first)
    assert narrowed.labels == first.labels | {"where": "渠道 = 线上"}


def test_another_word_for_a_column_is_noted(chinese):
    (note,) = chinese("各地区的营收").notes
    assert note.args == {"word": "营收", "meaning": "销售额"}


def test_a_column_is_measured_as_its_name_says(orders):
    frame = orders.assign(
        配送时长=orders["数量"] * 1.5,
        是否退货=orders["是否退货"].map({True: "是", False: "否"}),
    )
    read = reader(frame.rename(columns={"成本": "成本（元）"}))
    assert read("各地区的配送时长").params["metric"].startswith("AVG(")
    assert read("各地区的成本").params["metric"] == 'SUM("成本（元）")'
    assert "'是'" in read("各地区的退货率").params["metric"]


def test_any_row_of_words_gives_a_goal_or_a_question(chinese):
    words = [*words_in("grammar"), *["销售额", "华东", "地区", "3月", "10%", "5", "，", "“"] * 25]
    chooser = random.Random(1)
    for _ in range(100):
        question = "".join(chooser.choices(words, k=chooser.randint(1, 7)))
        assert isinstance(chinese(question), Goal | Question), question


@pytest.mark.parametrize(
    ("question", "language"),
    [
        ("Why did 销售额 fall in March in 华东?", "en"),
        ("销售额 by 目的地", "en"),
        ("What is the trend of 最终的价格?", "en"),
        ('revenue for "为什么不"', "en"),
        ("为什么 total 下降了", "zh"),
        ("revenue趋势", "zh"),
        ("华东销售额", "zh"),
    ],
)
def test_the_sentence_decides_the_language_not_the_names(question, language):
    assert language_of(question) == language


def test_numerals():
    texts = ["十五", "二十三", "一百零五", "两千", "一万五", "1.5万", "二〇二四"]
    assert [number(text) for text in texts] == [15, 23, 105, 2000, 15000, 15000, 2024]


def test_a_chinese_question_finds_its_frame():
    question = "为什么3月销售额下降了？"
    assert match_score(question, "a", ["日期", "销售额"]) > 0
    assert match_score(question, "b", ["date", "revenue"]) > 0
    assert match_score(question, "c", ["日期", "气温"]) == 0
