"""Question to Cypher on cypher-movies, on a real Neo4j server that this script starts.

It checks what needs no model: that every gold query passes the guard and the schema check and
gives its rows, and that the check sees mistakes made in them. With a model, it measures accuracy.
"""

import json
import os
import re
import sys
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from common import options, share

import agentgraph_lab as agl
from agentgraph_lab.knowledge.graph.cypher_check import cypher_defects
from agentgraph_lab.llm.settings import PARTS, load_model_settings
from agentgraph_lab.sources import open_source
from agentgraph_lab.sources.neo4j.cypher_text import name

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import neo4j_server

# Each makes one mistake in a query, where the query has such a place.
MISTAKES = {
    "label": (r"(\(\w*:[A-Z]\w+)", r"\1s"),
    "type": (r"(\[\w*:[A-Z_]+)", r"\1_BY"),
    "property": (r"(\b[a-z]\w*\.[a-z]\w+)", r"\1_of"),
    "arrow": (r"\)-(\[\w*:(?!FOLLOWS)\w+\])->\(", r")<-\1-("),
}


def plain(value: object) -> object:
    if isinstance(value, list | np.ndarray):
        return tuple(sorted(map(plain, value), key=repr))
    if pd.isna(value):
        return None
    return value if isinstance(value, str) else round(float(value), 4)


def is_right(result: pd.DataFrame, case: dict) -> bool:
    """Whether some choice of the result's columns gives the case's rows, in any order."""
    gold = [tuple(map(plain, row)) for row in case["rows"]]
    kept = result.select_dtypes(exclude=["datetime", "timedelta"])
    columns = [[plain(value) for value in values] for _, values in kept.items()]
    fitting = [[c for c in columns if set(c) == set(wanted)] for wanted in zip(*gold, strict=True)]
    return any(set(zip(*choice, strict=True)) == set(gold) for choice in product(*fitting))


def lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def load(server: neo4j_server.Neo4j, root: Path) -> None:
    nodes, links = lines(root / "nodes.jsonl"), lines(root / "relationships.jsonl")
    for label in sorted({node["label"] for node in nodes}):
        query = f"UNWIND $rows AS r CREATE (n:{name(label)}) SET n = r.properties, n.key = r.id"
        server.write(query, rows=[node for node in nodes if node["label"] == label])
    for kind in sorted({link["type"] for link in links}):
        ends = "UNWIND $rows AS r MATCH (a {key: r.source}), (b {key: r.target})"
        query = f"{ends} CREATE (a)-[e:{name(kind)}]->(b) SET e = r.properties"
        server.write(query, rows=[link for link in links if link["type"] == kind])
    server.write("MATCH (n) REMOVE n.key")


def check_gold(cases: list[dict], url: str) -> None:
    source, counts = open_source(url), Counter()
    for case, following in zip(cases, [*cases[1:], cases[0]], strict=True):
        query = case["cypher"]
        defects = [defect.problem for defect in cypher_defects(query, source.catalogue)]
        counts["pass the schema check"] += not defects
        try:
            result = source.run(query).frame
        except agl.QueryError as error:
            print("  fails:", case["id"], error)
            continue
        counts["pass the guard and run"] += 1
        counts["give their rows"] += is_right(result, case)
        counts["pass as the next question's answer"] += is_right(result, following)
        if defects or not is_right(result, case):
            print("  differs:", case["id"], defects, " ".join(query.split()))
    for what, count in counts.items():
        share(f"Gold Cypher queries that {what}", count, len(cases))
    for mistake, (old, new) in MISTAKES.items():
        spoilt = [
            re.sub(old, new, c["cypher"], count=1) for c in cases if re.search(old, c["cypher"])
        ]
        seen = sum(any(cypher_defects(query, source.catalogue)) for query in spoilt)
        share(f"A wrong {mistake} planted in one is caught", seen, len(spoilt))


def score(cases: list[dict], url: str, verbose: bool) -> None:
    right = calls = unasked = 0
    for case in cases:
        inv = agl.investigate(case["question"], url, review="none", fresh=True)
        agl.delete(inv.id)
        passed = is_right(inv.result, case)
        right, calls = right + passed, calls + len(inv.prompts)
        unasked += not inv.steps
        if verbose and not passed:
            print("  miss:", case["id"], inv.outcome or inv.status, [s.query for s in inv.steps])
    share("execution accuracy", right, len(cases))
    print(f"misses with no query, as when the endpoint fails: {unasked}")
    print(f"model calls a question: {calls / len(cases):.2f}")


def main() -> None:
    reader = options(__doc__)
    reader.add_argument("--without", nargs="+", choices=PARTS, default=[], help="parts to turn off")
    reader.add_argument("--every", type=int, default=1, help="take only every Nth case")
    given = reader.parse_args()
    root = given.data.resolve() / "cypher-movies"
    cases = [c for c in lines(root / "cases.jsonl") if (given.only or "") in c["id"]][
        :: given.every
    ]
    os.environ["_LLM_WITHOUT"] = ",".join(given.without)
    if reason := neo4j_server.missing():
        sys.exit(reason)
    with neo4j_server.emptied() as server:
        os.environ |= server.environment
        load(server, root)
        check_gold(cases, server.url)
        if model := load_model_settings().name:
            print(f"{model}, without: {', '.join(given.without) or 'nothing'}")
            return score(cases, server.url, given.verbose)
    return print("No model is configured, so accuracy is not measured.")


if __name__ == "__main__":
    main()
