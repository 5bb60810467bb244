"""The changes of `planted.py`, put to this project and to wise-pizza in turn.

Both start warm, from the same rows in memory, and look three levels deep. wise-pizza is told the
periods, the measure and the six dimensions that can hold the change; this project gets the
question and the whole table. wise-pizza is installed in the folder `--environment`.
"""

import json
import subprocess
import tempfile
import time
import venv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from common import causes, figure, options
from planted import DIMENSIONS, WORK, Case, cases

PEER = "wise-pizza==0.2.9"
# The first is its default.
SOLVERS = ("lasso", "tree")
# Who answered, the seconds taken, and whether the planted segment came first or was named at all.
Outcome = tuple[str, float, bool, bool]


def start_peer(environment: Path) -> subprocess.Popen[str]:
    python = environment / "bin" / "python"
    if not python.exists():
        venv.create(environment, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", PEER], check=True)
    command = [python, Path(__file__).with_name("wise_pizza_worker.py")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def is_planted(case: Case, segment: dict[str, list[str]]) -> bool:
    return case.rows[list(segment)].astype(str).isin(segment).all(axis=1).equals(case.hit)


def outcomes(case: Case, work: str, peer: subprocess.Popen[str], path: Path) -> Iterator[Outcome]:
    began = time.perf_counter()
    found = causes(case.question, {"flights": case.table})
    seconds = time.perf_counter() - began
    hits = [case.is_first(found[place:]) for place in range(len(found))]
    yield "agentgraph-lab", seconds, any(hits[:1]), any(hits)
    case.table.to_parquet(path)
    asked = {"path": str(path), "month": case.month, "dimensions": DIMENSIONS}
    for solver in SOLVERS:
        request = asked | {"measure": WORK[work][2], "solver": solver}
        print(json.dumps(request), file=peer.stdin, flush=True)
        reply = json.loads(peer.stdout.readline())
        hits = [is_planted(case, segment) for segment in reply["segments"]]
        yield f"wise-pizza, {solver}", reply["seconds"], any(hits[:1]), any(hits)


def main() -> None:
    parser = options(__doc__, trials=6)
    parser.add_argument("--environment", type=Path, default=Path("build/wise-pizza"))
    given = parser.parse_args()
    works = [work for work in WORK if (given.only or "") in work]
    results = defaultdict(list)
    with start_peer(given.environment) as peer, tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "flights.parquet")
        list(outcomes(next(cases(works[0], 1, seed=0)), works[0], peer, path))
        for number, work in enumerate(works):
            for case in cases(work, given.trials, given.seed + number):
                for tool, *result in outcomes(case, work, peer, path):
                    results[tool].append(result)
    medians = {tool: median(row[0] for row in rows) for tool, rows in results.items()}
    firsts = {tool: sum(row[1] for row in rows) for tool, rows in results.items()}
    for tool, rows in results.items():
        right = f"first in {firsts[tool]} of {len(rows)}, named in {sum(row[2] for row in rows)}"
        figure(f"Planted changes, {tool}", f"median {medians[tool]:.2f} s; {right}")
    ours, default = "agentgraph-lab", f"wise-pizza, {SOLVERS[0]}"
    gain = medians[default] / medians[ours]
    met = gain >= 5 and firsts[ours] >= firsts[default]
    figure("Against wise-pizza's default", f"{gain:.1f} × as fast", "5 ×, and right as often", met)


if __name__ == "__main__":
    main()
