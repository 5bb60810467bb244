"""`explain-change` on large synthetic Parquet files: time in scans, memory, and the first cause.

A scan is one DuckDB GROUP BY of the period and one dimension, with count, sum and sum of squares:
the median over the dimensions. Each investigation runs in a new process with an empty store, and
its time includes the imports unless it is said to be warm.
"""

import hashlib
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb

SIZES = (3, 5, 8, 12, 20, 50, 200, 1000)
QUESTIONS = {
    "sum": "Why did total revenue change in August 2024?",
    "mean": "Why did average revenue change in August 2024?",
}


@dataclass(frozen=True)
class Case:
    """`segment` pairs a dimension's position with a value. It is halved in the last month.

    With `skew` above 1, low values are commoner. `tied` of the rows take each odd dimension from
    the one before. `heavy` of the rows have the segment's value in the last dimension.
    """

    rows: int = 10_000_000
    sizes: tuple[int, ...] = SIZES
    segment: tuple[tuple[int, int], ...] = ((1, 2), (2, 5), (3, 7))
    halved: str = "values"
    metric: str = "sum"
    days: int = 62
    skew: float = 1
    tied: float = 0
    heavy: float = 0
    timestamps: bool = False
    seed: int = 1

    @property
    def names(self) -> list[str]:
        return [f"dim_{position + 1}" for position in range(len(self.sizes))]

    @property
    def subject(self) -> dict[str, str]:
        return {self.names[position]: f"value {code}" for position, code in self.segment}


WIDE = tuple(SIZES[position % 6] for position in range(200))
CASES = {
    "10M rows": Case(),
    "100M rows": Case(100_000_000),
    "200 columns": Case(1_000_000, WIDE, ((189, 4),)),
    "a million values": Case(1_000_000, (*SIZES[:7], 10**9), ((7, 123_456),), heavy=0.01),
}
LAYOUTS = {
    "a mean": Case(metric="mean"),
    "rows halved": Case(halved="rows", segment=((0, 1), (2, 3), (4, 11))),
    "timestamps": Case(timestamps=True),
    "a year of history": Case(days=366),
    "skewed and correlated": Case(skew=2, tied=0.3, segment=((1, 3), (4, 1), (6, 0))),
    "depth 2": Case(segment=((0, 0), (6, 77))),
    "depth 1": Case(segment=((7, 500),), halved="rows"),
}


def rows_query(case: Case) -> str:
    """Each draw is a hash of the row number, so any number of threads gives the same rows."""

    def draw(purpose: str) -> str:
        salt = int(hashlib.sha256(f"{case.seed} {purpose}".encode()).hexdigest()[:15], 16)
        # Without the casts this is decimal arithmetic, which is several times slower.
        bits = f"(hash(xor(hash(i), {salt}::UBIGINT)) >> 11::UBIGINT)::DOUBLE"
        return f"({bits} + 0.5::DOUBLE) / {2**53}"

    codes = []
    for position, size in enumerate(case.sizes):
        own = draw(f"dimension {position}")
        if case.tied and position % 2:
            before = draw(f"dimension {position - 1}")
            own = f"IF({draw(f'tie {position}')} < {case.tied}, {before}, {own})"
        codes.append(f"floor({size} * pow({own}, {case.skew}))::INT")
    if case.heavy:
        codes[-1] = f"IF({draw('heavy')} < {case.heavy}, {case.segment[-1][1]}, {codes[-1]})"
    moment = f"TIMESTAMP '2024-09-01' - to_seconds(ceil({case.days * 86400} * {draw('time')}))"
    normal = f"sqrt(-2 * ln({draw('radius')})) * cos(2 * pi() * {draw('angle')})"
    inside = " AND ".join(f"{case.names[position]} = {code}" for position, code in case.segment)
    hit = f"({inside} AND date >= DATE '2024-08-01')"
    factor = f"IF({hit}, 0.5, 1)" if case.halved == "values" else "1"
    return f"""
        SELECT date, {", ".join(f"'value ' || {name} AS {name}" for name in case.names)},
            round(amount * {factor}, 2) AS revenue
        FROM (
            SELECT ({moment})::{"TIMESTAMP" if case.timestamps else "DATE"} AS date,
                {", ".join(f"{c} AS {name}" for c, name in zip(codes, case.names, strict=True))},
                exp(3.5 + 0.8 * {normal}) AS amount, {draw("kept")} AS luck
            FROM range({case.rows}) numbers(i)
        )
        WHERE {f"NOT ({hit} AND luck < 0.5)" if case.halved == "rows" else "true"}
    """


def written(case: Case, folder: Path) -> Path:
    query = rows_query(case)
    path = folder / hashlib.sha256(query.encode()).hexdigest()[:12] / "sales.parquet"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with duckdb.connect(config={"memory_limit": "2GB"}) as database:
            database.sql(query).write_parquet(str(path.with_suffix(".part")))
        path.with_suffix(".part").rename(path)
    return path


def scan(case: Case, path: Path) -> tuple[float, float]:
    """Wall and CPU seconds."""
    walls, cpus = [], []
    with duckdb.connect() as database:
        database.read_parquet(str(path)).create_view("sales")
        for name in case.names[: len(SIZES)]:
            began, used = time.perf_counter(), time.process_time()
            database.execute(
                f"SELECT date >= DATE '2024-08-01', {name}, count(*), sum(revenue), "
                "sum(revenue * revenue) FROM sales WHERE date >= DATE '2024-07-01' GROUP BY ALL"
            ).fetchall()
            walls.append(time.perf_counter() - began)
            cpus.append(time.process_time() - used)
    return statistics.median(walls), statistics.median(cpus)


def investigate(question: str, *paths: str) -> None:
    """The new process. Only the last file is timed; one before it takes the imports."""
    for path in paths:
        began, used = time.perf_counter(), time.process_time()
        from common import ask

        inv = ask(question, path)
    causes = inv.findings[inv.findings["role"] == "cause"]
    # ru_maxrss would start from the parent's peak on Linux.
    status = Path("/proc/self/status")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    if status.exists():
        peak = int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024
    result = {
        "wall": time.perf_counter() - began,
        "cpu": time.process_time() - used,
        "peak": peak,
        "first": causes["subject"].iloc[0] if len(causes) else None,
        "answer": inv.answer,
        "steps": {step.name: round(step.seconds or 0, 2) for step in inv.steps},
    }
    print(json.dumps(result, default=str))


def report(work: str, case: Case, paths: list[Path], verbose: bool, within: float = 0) -> float:
    """Gives the wall time. `within` is the aim in seconds, where the aim is not in scans."""
    from common import figure

    wall, cpu = scan(case, paths[-1])
    command = [sys.executable, __file__, "investigate", QUESTIONS[case.metric], *map(str, paths)]
    found = json.loads(subprocess.check_output(command).splitlines()[-1])
    scans, peak, right = found["wall"] / wall, found["peak"] / 1e9, found["first"] == case.subject
    result = (
        f"{found['wall']:.1f} s = {scans:.0f} scans of {wall:.3f} s "
        f"({found['cpu']:.1f} CPU s = {found['cpu'] / cpu:.0f} scans), {peak:.2f} GB, "
        + ("the segment first" if right else f"missed for {found['first']}")
    )
    aim, met = "", True
    if within:
        aim, met = f"{within:.0f} s, 2 GB", right and found["wall"] <= within and peak < 2
    elif case.rows == Case.rows and case.days == Case.days:
        aim, met = "40 scans, 1 GB", right and scans <= 40 and peak < 1
    figure(f"Synthetic, {work}", result, aim, met)
    if verbose:
        print(found["steps"], found["answer"], sep="\n")
    return float(found["wall"])


def main() -> None:
    from common import options

    parser = options(__doc__)
    cache = Path(tempfile.gettempdir(), "agentgraph-scale")
    parser.add_argument("--cache", type=Path, default=cache, help="keeps the files, about 2 GB")
    parser.add_argument("--rows", type=int, help="in place of each case's own number")
    parser.add_argument("--layouts", action="store_true", help="other layouts of 10M rows instead")
    given = parser.parse_args()
    within = {"200 columns": 30.0, "a million values": 30.0}
    for work, case in (LAYOUTS if given.layouts else CASES).items():
        if any(part in work for part in (given.only or "").split(",")):
            case = replace(case, rows=given.rows or case.rows, seed=given.seed)
            path = written(case, given.cache)
            seconds = report(work, case, [path], given.verbose, within.get(work, 0))
            if work == "10M rows":
                within["100M rows"] = 12 * seconds
                small = written(replace(case, rows=20_000), given.cache)
                report(f"{work}, warm", case, [small, path], given.verbose)


if __name__ == "__main__":
    if sys.argv[1:2] == ["investigate"]:
        investigate(*sys.argv[2:])
    else:
        main()
