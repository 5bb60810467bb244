"""Runs every benchmark, each in a process of its own, and prints one Markdown table.

Those that measure time run alone. The others run side by side, one on each core.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import options

FOLDER = Path(__file__).parent
TIMED = (
    "speed.py",
    "scale.py",
    "peer.py",
    "incidents.py --only speed",
    "funds.py --only scale",
    "services.py --seed 2",
)
# The longest first, so that the cores end together.
UNTIMED = (
    "planted.py",
    "causal.py --seed 2000 --trials 134",
    "ablation.py --seed 3000",
    "leaks.py",
    "shuffled.py",
    "trends.py --seed 2",
    "everyday.py",
    "incidents.py --seed 1000 --only accuracy",
    "funds.py --seed 1000 --only accuracy",
    "sql_defog.py",
    "joins.py",
    "attribution.py",
    "questions.py",
    "cypher_movies.py",
    "retrieval.py",
)


def run(command: str, data: Path) -> list[list[str]]:
    """Its rows of the table. A failure is one more row, and its output is shown."""
    script, *arguments = command.split()
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        figures = Path(scratch, "figures.jsonl")
        figures.touch()
        done = subprocess.run(
            [sys.executable, FOLDER / script, "--data", data, *arguments],
            env=os.environ | {"BENCHMARK_FIGURES": str(figures)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        rows = [json.loads(line) for line in figures.read_text("utf-8").splitlines()]
    print(f"{command}, {time.perf_counter() - began:.0f} s\n{done.stdout}", file=sys.stderr)
    if done.returncode:
        rows.append(["FAILED", done.stdout.strip().rpartition("\n")[2][:100], ""])
    return [[f"`{command}`" if place == 0 else "", *row] for place, row in enumerate(rows)]


def main() -> None:
    given = options(__doc__).parse_args()
    timed, untimed = ([c for c in group if (given.only or "") in c] for group in (TIMED, UNTIMED))
    results = [run(command, given.data) for command in timed]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results += pool.map(lambda command: run(command, given.data), untimed)
    rows = [row for result in results for row in result]
    for row in (["Command", "Work", "Result", "Aim"], ["---"] * 4, *rows):
        print(f"| {' | '.join(row)} |")
    sys.exit(any(row[1] == "FAILED" for row in rows))


if __name__ == "__main__":
    main()
