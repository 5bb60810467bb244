import json
from pathlib import Path

from playwright.sync_api import expect


def test_one_click_keeps_a_query_as_an_example(lab, tmp_path):
    shop = tmp_path / "shop"
    lab.python(f"import pathlib, shop_workspace as s; s.make_shop(pathlib.Path({str(shop)!r}))")
    lab.investigate(f"-w {shop}", "What is the total revenue by region?")
    name, query = lab.python(value="next((s.name, s.query) for s in inv.steps if s.query)")
    lab.click_step(name)
    lab.button("Keep as example").click()
    expect(lab.panel.get_by_role("status")).to_contain_text("Kept as an example in few_shots.json")
    lab.widget.screenshot(path=tmp_path / "kept.png")
    kept = json.loads(Path(shop, "few_shots.json").read_text("utf-8"))["examples"][-1]
    assert kept["query"] == query
    assert kept["question"].startswith("What is the total revenue by region?")
