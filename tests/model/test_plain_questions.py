"""Questions that no pattern covers, answered by a model's own queries."""

import sqlite3

import pytest
from scripted_model import finish, mended, plan, step

import agentgraph_lab as agl

QUESTION = "Rank our sales territories by what they took."
BY_REGION = "SELECT region, SUM(amount) AS total FROM orders GROUP BY region ORDER BY total DESC"
RANKED = plan(step("by_region", BY_REGION), understood="Total amount by region")
LEADER = finish("{by_region.region.0} leads with {by_region.total.0}.")


def caveats(inv):
    return " ".join(inv.findings[inv.findings.role == "caveat"].summary)


def test_a_plain_question_takes_one_step_and_two_calls(server, shop):
    server.says(RANKED, LEADER)
    inv = agl.investigate(QUESTION, shop)
    assert (inv.status, inv.outcome) == ("done", "answered")
    assert inv.result.values.tolist() == [["West", 500], ["East", 200]]
    assert "West leads with 500 [s1]." in inv.answer
    assert inv.answer.startswith("*Total amount by region · from orders")
    assert f"scripted at {server.url.split('/')[2]}" in inv.answer
    assert "calls: 2 · tokens: 240" in inv.answer
    assert [s.decision for s in inv.steps] == ["terminate"]
    assert inv.steps[0].figure is not None
    sent = [f"{prompt['system']}\n{prompt['user']}" for prompt in inv.prompts]
    assert sent == server.prompts


def test_the_prompt_has_dialect_joins_values_and_now(server, shop, tmp_path):
    with sqlite3.connect(tmp_path / "shop.sqlite") as db:
        for name, frame in shop.items():
            frame.to_sql(name, db, index=False)
    db.close()
    server.says(RANKED, LEADER)
    agl.investigate(QUESTION, tmp_path / "shop.sqlite", params={"now": "2024-04-01"})
    for fact in ("SQLite", "order_id = orders.order_id", "'West'", "It is 2024-04-01"):
        assert fact in server.prompts[0]
    assert "ann@example.com" not in server.prompts[0]
    assert "0: West | 500" in server.prompts[1]


def test_an_unchanged_rerun_makes_no_call_and_fresh_does(server, shop):
    server.says(RANKED, LEADER)
    first, again = agl.investigate(QUESTION, shop), agl.investigate(QUESTION, shop)
    assert (len(server.requests), again.prompts) == (2, [])
    assert again.findings.equals(first.findings)
    server.says(RANKED, LEADER)
    assert len(agl.investigate(QUESTION, shop, fresh=True).prompts) == 2


def test_a_stored_run_opens_whole_where_there_is_no_model(server, shop, monkeypatch):
    server.says(RANKED, LEADER)
    first = agl.investigate(QUESTION, shop)
    monkeypatch.delenv("LLM_MODEL")
    assert agl.resume(first.id, shop).answer == first.answer


def test_a_replay_runs_the_mended_queries_on_new_data_with_no_model(server, shop):
    total = "SELECT SUM(amount) AS total FROM orders"
    server.says(plan(step("total", "SELECT SUM(amount) FROM sales")), mended(total), finish())
    inv = agl.investigate(QUESTION, shop)
    replayed = inv.replay({**shop, "orders": shop["orders"].assign(amount=1.0)})
    assert "Total is 3 [s1]." in replayed.answer
    assert (replayed.outcome, len(server.requests)) == ("answered", 3)
    with pytest.raises(agl.InputError, match="queries"):
        inv.replay(params={"period": "2024-02"})


def test_a_models_plan_can_be_saved_as_a_pattern_that_needs_no_model(server, shop):
    server.says(RANKED, LEADER)
    inv = agl.investigate(QUESTION, shop)
    inv.save_pattern("territories")
    again = agl.investigate(QUESTION, shop, model=False)
    assert (again.goal.pattern, again.outcome) == ("territories", "answered")
    assert again.result.equals(inv.result)


def test_later_steps_and_statistics_use_earlier_results(server, shop):
    shares = {"name": "split", "statistic": "shares", "inputs": ["by_region"]}
    top = step("top", "SELECT region, share FROM split WHERE share > 0.5")
    server.says(
        plan(step("by_region", BY_REGION), shares | {"params": {"value": "total"}}, top),
        finish("{top.region.0} takes {top.share.0:%}.", result="top"),
    )
    inv = agl.investigate(QUESTION, shop)
    assert [(s.type, s.after) for s in inv.steps] == [
        ("SqlQuery", []),
        ("Statistic", ["s1"]),
        ("SqlQuery", ["s2"]),
    ]
    assert "West takes 71.4% [s3]." in inv.answer


def test_the_model_branches_backtracks_and_asks(server, shop):
    count = step("count", "SELECT COUNT(*) AS n FROM lines")
    server.says(
        plan(count),
        {
            "decision": "backtrack",
            "verdicts": [{"step": "count", "proximity": 0, "reason": "It counts the wrong thing."}],
            "steps": [step("by_region", BY_REGION)],
        },
        {"decision": "branch", "steps": [step("west", "SELECT * FROM by_region LIMIT 1")]},
        {"decision": "human_intervene", "message": "Gross or net?", "choices": ["gross", "net"]},
    )
    inv = agl.investigate(QUESTION, shop)
    assert (inv.pending.text, inv.pending.choices) == ("Gross or net?", ["gross", "net"])
    server.says(finish("{west.region.0} leads.", result="west"))
    inv.reply("gross")
    assert "The user replied: gross" in server.prompts[-1]
    assert [(s.status, s.decision) for s in inv.steps] == [
        ("dead_end", "backtrack"),
        ("done", "branch"),
        ("done", "terminate"),
    ]
    assert inv.steps[0].assessment.reason == "It counts the wrong thing."
    assert inv.result.region.tolist() == ["West"]


def test_an_edit_changes_the_answer_without_planning_again(server, shop):
    server.says(RANKED, LEADER, LEADER)
    inv = agl.investigate(QUESTION, shop)
    inv.edit("by_region", BY_REGION.replace("GROUP", "WHERE amount < 400 GROUP"))
    assert "East leads with 200" in inv.answer
    assert [prompt["purpose"] for prompt in inv.prompts] == ["read", "review", "review"]


def test_a_follow_up_is_read_with_the_conversation(server, shop):
    server.says(RANKED, LEADER)
    inv = agl.investigate(QUESTION, shop)
    server.says(plan(step("last", "SELECT * FROM previous_by_region ORDER BY total LIMIT 1")))
    server.says(finish("That is {last.region.0}."))
    assert "That is East" in inv.ask("and which trails?").answer
    for said in (QUESTION, BY_REGION, "West leads with 500"):
        assert said in server.prompts[2]


def test_an_unclear_question_is_asked_back(server, shop):
    server.says({"action": "ask", "message": "By amount or by units?", "choices": ["amount"]})
    inv = agl.investigate(QUESTION, shop)
    assert inv.pending.kind == "question"
    server.says(RANKED, LEADER)
    assert inv.reply("amount").outcome == "answered"


def test_what_the_data_cannot_answer_ends_as_unanswerable(server, shop):
    server.says({"action": "decline", "message": "No table records weather. It was 31 degrees."})
    inv = agl.investigate("How warm was Lisbon on our launch day?", shop)
    assert (inv.status, inv.outcome) == ("done", "unanswerable")
    assert "No table records weather." in inv.answer
    assert "31" not in inv.answer.split("scripted at")[0]


@pytest.mark.parametrize(
    ("wrong", "told"),
    [
        ("SELECT SUM(amount) AS total FROM order", "order"),
        ("SELECT SUM(amont) AS total FROM orders", "column amont"),
        ("SELECT SUM(CAST(region AS INT)) AS total FROM orders", "convert"),
        ("DELETE FROM orders", "DELETE is not allowed"),
        ("SELECT 42 AS total", "no evidence"),
        ("SELECT 42 AS total FROM orders", "no evidence"),
        ("SELECT SUM(amount) AS total FROM orders WHERE amount > 1000", "no rows"),
        ("SELECT SUM(amount) AS total FROM orders WHERE region = 'Wset'", "'West'"),
        ("SELECT SUM(amount) AS total FROM orders JOIN lines USING (order_id)", "multiplies"),
    ],
)
def test_a_faulty_query_is_repaired(server, shop, wrong, told):
    right = "SELECT SUM(amount) AS total FROM orders"
    server.says(plan(step("total", wrong)), mended(right), finish("It is {total.total.0}."))
    inv = agl.investigate(QUESTION, shop)
    assert "It is 700 [s1]." in inv.answer
    (attempt,) = inv.steps[0].repair_log
    assert (attempt["query"], attempt["repaired"], inv.steps[0].query) == (wrong, right, right)
    assert told in attempt["problem"]
    assert told in server.prompts[1].partition("## Problem")[2]


def test_a_value_in_the_wrong_case_is_mended_without_a_call(server, shop):
    query = "SELECT COUNT(*) AS n FROM orders WHERE region IN ('west', 'East')"
    server.says(plan(step("count", query)), finish())
    inv = agl.investigate(QUESTION, shop)
    assert (inv.result.n[0], len(inv.prompts)) == (3, 2)
    assert "('West', 'East')" in inv.steps[0].query


def test_a_join_that_the_model_stands_by_is_flagged(server, shop):
    query = "SELECT SUM(amount) AS total FROM orders JOIN lines USING (order_id)"
    server.says(plan(step("total", query)), mended(query), finish())
    assert "each row of orders" in caveats(agl.investigate(QUESTION, shop))


def test_a_join_in_one_step_that_multiplies_a_sum_in_the_next_is_caught(server, shop):
    joined = step("joined", "SELECT o.*, units FROM orders o JOIN lines USING (order_id)")
    server.says(plan(joined, step("total", "SELECT SUM(amount) AS total FROM joined")))
    server.says(mended("SELECT SUM(amount) AS total FROM orders"), finish())
    assert agl.investigate(QUESTION, shop).result.total[0] == 700


@pytest.mark.parametrize("rest", ["orders", "orders o", "orders AS o WHERE o.region = 'West'"])
def test_business_rules_and_the_users_filter_hold_whatever_it_writes(server, shop, tmp_path, rest):
    shop["orders"].to_parquet(tmp_path / "orders.parquet")
    (tmp_path / "workspace.yaml").write_text("sources: {orders: orders.parquet}")
    rule = "rules: [{text: West only., table: orders, where: \"region = 'West'\"}]"
    (tmp_path / "schema.yaml").write_text(rule)
    server.says(*[plan(step("total", f"SELECT SUM(amount) AS total FROM {rest}")), finish()] * 2)
    inv = agl.investigate(QUESTION, workspace=tmp_path)
    assert (inv.result.total[0], len(inv.step("total").repair_log)) == (500, "WHERE" not in rest)
    assert inv.edit_goal(where="amount < 300").result.total[0] == 100


def test_constants_beside_real_columns_reach_no_sentence(server, shop):
    query = "SELECT 'Acme' AS customer, 987654 AS profit, COUNT(*) AS n FROM orders"
    server.says(plan(step("made_up", query)), mended(query), finish("Acme made 987,654."))
    inv = agl.investigate(QUESTION, shop)
    assert inv.findings.summary[0] == "N is 3."
    assert "profit is a constant" in caveats(inv)


def test_a_chart_of_single_rows_stays_out_of_a_report_without_rows(server, shop, tmp_path):
    server.says(plan(step("rows", "SELECT email, amount FROM orders")), finish("Here they are."))
    inv = agl.investigate(QUESTION, shop)
    pages = [inv.export(tmp_path / "r.html", row_level=on).read_text() for on in (True, False)]
    assert [('class="agl-chart"' in page, "bo@" in page) for page in pages] == [(1, 1), (0, 0)]


def test_after_three_repairs_a_person_is_asked_and_can_edit(server, shop):
    server.says(plan(step("total", "SELECT x FROM a")))
    server.says(*(mended(f"SELECT x FROM {name}") for name in "bcd"))
    inv = agl.investigate(QUESTION, shop)
    assert (inv.status, inv.pending.kind, inv.pending.step_id) == ("waiting", "question", "s1")
    assert (len(inv.steps[0].repair_log), inv.steps[0].decision) == (3, "human_intervene")
    server.says(finish("It is {total.total.0}."))
    assert "It is 700" in inv.edit("total", "SELECT SUM(amount) AS total FROM orders").answer


def test_a_figure_stated_for_an_empty_result_never_reaches_the_answer(server, shop):
    query = "SELECT region, amount FROM orders WHERE amount > 1000"
    verdict = {"step": "big", "reason": "It shows 4,321."}
    server.says(
        plan(step("big", query)), mended(query), finish("They took 4,321.", verdicts=[verdict])
    )
    inv = agl.investigate(QUESTION, shop)
    assert "no rows match" in inv.answer
    assert "removed" in caveats(inv)
    assert "4,321" not in inv._repr_html_() + str(inv.to_dict())


def test_a_query_for_a_server_waits_and_so_does_its_repair(server, shop, monkeypatch):
    monkeypatch.setattr("agentgraph_lab.sources.base.Source.is_server", True)
    server.says(plan(step("by_region", "SELECT CAST(region AS INT) AS n FROM orders")))
    inv = agl.investigate(QUESTION, shop)
    assert (inv.pending.kind, inv.steps[0].df) == ("step", None)
    server.says(mended(BY_REGION), LEADER)
    assert (inv.approve().status, inv.steps[0].query) == ("waiting", BY_REGION)
    assert inv.approve().outcome == "answered"


def test_old_steps_shrink_to_fit_the_window(server, shop, monkeypatch):
    monkeypatch.setenv("LLM_CONTEXT", "4000")
    wide = "SELECT region, REPEAT('x', 90) || range AS a, REPEAT('y', 90) || range AS b "
    wide += "FROM orders, range(50)"
    server.says(plan(step("first", wide)))
    server.says(*({"decision": "continue", "steps": [step(f"then_{n}", wide)]} for n in range(3)))
    server.says(finish())
    assert agl.investigate(QUESTION, shop).outcome == "answered"
    assert max(len(prompt) for prompt in server.prompts) < 3 * 3000
    assert "### first" in server.prompts[-1]


def test_a_registered_tool_can_be_planned(server, shop):
    @agl.tool
    def manager_of(region: str):
        """Who runs a region."""
        return {"manager": f"head of {region}"}

    call = {"name": "who", "tool": "manager_of"}
    call["params"] = {"region": {"step": "by_region", "column": "region"}}
    server.says(plan(step("by_region", BY_REGION), call), finish("Ask the {who.manager.0}."))
    assert "Ask the head of West" in agl.investigate(QUESTION, shop).answer
    assert "Who runs a region." in server.prompts[0]
