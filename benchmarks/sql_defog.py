"""Question to SQL on sql-defog: execution accuracy and declining, with the configured model.

With no model configured, it checks what needs none: that every gold query passes the guard and
the scorer, and how often the tables sent in a prompt hold all that a gold query reads.
"""

import argparse
import json
import math
import os
import shutil
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing, redirect_stdout
from itertools import product
from pathlib import Path

import pandas as pd
import yaml
from common import figure, options, share
from langchain_core.language_models import FakeListChatModel

import agentgraph_lab as agl
from agentgraph_lab.knowledge.queries.query_edits import tables_read
from agentgraph_lab.llm.settings import PARTS, load_model_settings

TOLERANCE = 1e-4


def plain(value: object) -> object:
    if value is None or pd.isna(value):
        return None
    if isinstance(value, pd.Timestamp):
        value = str(value)
    try:
        return float(value)
    except (TypeError, ValueError):
        return str(value).removesuffix(" 00:00:00")


def same(one: object, other: object) -> bool:
    numbers = isinstance(one, float) and isinstance(other, float)
    return math.isclose(one, other, rel_tol=TOLERANCE, abs_tol=1e-9) if numbers else one == other


def same_rows(ours: list[tuple], gold: list[tuple], ordered: bool) -> bool:
    ours, gold = list(dict.fromkeys(ours)), list(dict.fromkeys(gold))

    def alike(row: tuple, other: tuple) -> bool:
        return all(map(same, row, other))

    if ordered:
        return len(ours) == len(gold) and all(map(alike, ours, gold))
    covered = all(any(alike(row, other) for other in ours) for row in gold)
    return covered and all(any(alike(row, other) for other in gold) for row in ours)


def is_right(result: pd.DataFrame, case: dict) -> bool:
    """Whether some choice of the result's columns gives the rows of an accepted answer."""
    columns = [[plain(value) for value in values] for _, values in result.items()]
    for answer in case["answers"]:
        gold = [tuple(map(plain, row)) for row in answer["rows"]]
        fitting = [
            [ours for ours in columns if same_rows(list(zip(ours)), list(zip(wanted)), False)]
            for wanted in zip(*gold, strict=True)
        ]
        for choice in product(*fitting):
            if same_rows(list(zip(*choice, strict=True)), gold, case["ordered"]):
                return True
    return False


def workspace(databases: list[Path], folder: Path, examples: bool) -> Path:
    """One database, or several as one, with its authors' descriptions and glossary."""
    folder.mkdir(parents=True)
    tables, rules = {}, []
    shutil.copyfile(databases[0], folder / "data.sqlite")
    with closing(sqlite3.connect(folder / "data.sqlite", isolation_level=None)) as db:
        for path in databases:
            own = path == databases[0]
            db.execute("ATTACH ? AS other", [str(path)])
            here = {name.lower() for (name,) in db.execute("SELECT name FROM main.sqlite_master")}
            listed = "SELECT name, sql FROM other.sqlite_master WHERE type = 'table'"
            notes = json.loads(path.with_suffix(".json").read_text())
            described = {name.lower(): rows for name, rows in notes["table_metadata"].items()}
            for name, definition in db.execute(listed).fetchall():
                if not own and name.lower() in here:
                    continue
                if not own:
                    db.execute(definition)
                    db.execute(f'INSERT INTO main."{name}" SELECT * FROM other."{name}"')
                spelt = {
                    row[1].lower(): row[1]
                    for row in db.execute(f'PRAGMA main.table_info("{name}")')
                }
                columns = {
                    spelt[row["column_name"].lower()]: {"description": row["column_description"]}
                    for row in described.get(name.lower(), ())
                    if row["column_description"] and row["column_name"].lower() in spelt
                }
                tables[name] = {"columns": columns}
            db.execute("DETACH other")
            glossary = notes.get("glossary", "").splitlines()
            rules += [{"text": line.strip("- ")} for line in glossary if own and line.strip()]
    (folder / "workspace.yaml").write_text("sources: {data: data.sqlite}\n")
    (folder / "schema.yaml").write_text(yaml.safe_dump({"tables": tables, "rules": rules}))
    if examples:
        with redirect_stdout(None):
            agl.setup(folder, model=False)
    return folder


def ask(case: dict, space: Path, model: object = None) -> agl.Investigation:
    question = f"{case['question']}\n{case.get('instructions') or ''}"
    params = {"now": case["as_of"]} if case.get("as_of") else None
    chosen = {"params": params, "review": "none", "fresh": True, "model": model}
    inv = agl.investigate(question, workspace=space, **chosen)
    agl.delete(inv.id)
    return inv


def check_gold(cases: list[dict], spaces: dict[str, Path], verbose: bool) -> None:
    """Also scores each case's gold result against the next case, which should seldom pass."""
    right, total, lenient = 0, 0, 0
    opened = {name: agl.Workspace(folder) for name, folder in spaces.items()}
    for case, following in zip(cases, [*cases[1:], cases[0]], strict=True):
        for answer in case["answers"]:
            result = opened[case["database"]].sql(answer["sql"])
            passed = is_right(result, case)
            right, total = right + passed, total + 1
            if verbose and not passed:
                print("  gold fails:", case["id"], answer["sql"])
        lenient += is_right(result, following)
    share("Gold SQL that passes the guard and the scorer", right, total)
    share("Gold results that pass as another question's answer", lenient, len(cases))


def check_selection(cases: list[dict], spaces: dict[str, Path], name: str, verbose: bool) -> None:
    """A stand-in that declines everything is enough to see what would be sent."""
    declining = FakeListChatModel(responses=['{"action": "decline"}'])
    kept, sent = 0, []
    for case in cases:
        prompt = ask(case, spaces[case["database"]], declining).prompts[0]["user"]
        blocks = prompt.partition("## Tables\n")[2].partition("\n\n## ")[0].split("\n\n")
        tables = {block.split(":")[0].split("(")[0].strip('"').lower() for block in blocks}
        found = any(set(tables_read(answer["sql"])) <= tables for answer in case["answers"])
        kept += found
        sent.append(len(tables))
        if verbose and not found:
            print("  lost:", case["id"], set(tables_read(case["answers"][0]["sql"])) - tables)
    mean = sum(sent) / len(sent)
    figure(f"All needed tables are sent, {name}", f"{kept} of {len(cases)}; {mean:.1f} a prompt")


def score(cases: list[dict], spaces: dict[str, Path], verbose: bool) -> None:
    right, asked, calls = Counter(), Counter(), 0
    for case in cases:
        inv = ask(case, spaces[case["database"]])
        declined = inv.outcome == "unanswerable"
        kind = "execution accuracy" if "answers" in case else "declined when unanswerable"
        passed = is_right(inv.result, case) if "answers" in case else declined
        right[kind], asked[kind] = right[kind] + passed, asked[kind] + 1
        calls += len(inv.prompts)
        if verbose and not passed:
            print("  miss:", case["id"], inv.outcome or inv.status, [s.query for s in inv.steps])
    for kind, count in asked.items():
        share(kind, right[kind], count)
    print(f"model calls a question: {calls / len(cases):.2f}")


def arguments() -> argparse.Namespace:
    reader = options(__doc__)
    reader.add_argument("--without", nargs="+", choices=PARTS, default=[], help="parts to turn off")
    reader.add_argument("--bare", action="store_true", help="turn off all: a one-shot prompt")
    reader.add_argument("--every", type=int, default=1, help="take only every Nth case")
    return reader.parse_args()


def main() -> None:
    given = arguments()
    root = given.data.resolve() / "sql-defog"
    answerable, unanswerable = (
        [c for c in map(json.loads, lines) if (given.only or "") in c["database"]][:: given.every]
        for name in ("cases", "unanswerable")
        for lines in [(root / f"{name}.jsonl").read_text().splitlines()]
    )
    without = PARTS if given.bare else given.without
    os.environ["_LLM_WITHOUT"] = ",".join(without)
    model = load_model_settings().name
    every = sorted(root.glob("databases/*.sqlite"))
    used = {case["database"]: root / case["database"] for case in answerable + unanswerable}
    with tempfile.TemporaryDirectory() as scratch:
        examples = bool(model) and "examples" not in without
        alone = {n: workspace([p], Path(scratch, p.stem), examples) for n, p in used.items()}
        if model:
            print(f"{model}, without: {', '.join(without) or 'nothing'}")
            return score(answerable + unanswerable, alone, given.verbose)
        check_gold(answerable, alone, given.verbose)
        os.environ["LLM_CONTEXT"] = "8000"
        check_selection(answerable, alone, "own database, 8k window", given.verbose)
        merged = {
            name: workspace(
                [path, *(p for p in every if p != path)], Path(scratch, "all", path.stem), False
            )
            for name, path in used.items()
        }
        check_selection(answerable, merged, "all six databases as one, 8k window", given.verbose)
    return print("No model is configured, so accuracy is not measured.")


if __name__ == "__main__":
    main()
