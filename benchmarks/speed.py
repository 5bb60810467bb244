"""How long loading the extension, a kernel's first answer and a warm investigation take."""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import arguments, causes, figure, flights
from jupyter_client.manager import start_new_kernel

QUESTIONS = {
    "month against month": "Why did the average departure delay rise in June?",
    "all rows compared": "Why did the average departure delay change in H2 2013?",
}
WIDGET = "application/vnd.jupyter.widget-view+json"


def orders(rng: np.random.Generator, rows: int = 5_000) -> pd.DataFrame:
    """Synthetic: revenue falls in one region in June."""
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 182, rows), "D")
    table = pd.DataFrame({"date": days, "revenue": rng.gamma(2, 20, rows)})
    table["region"] = rng.choice(["North", "South", "East", "West"], rows)
    table["channel"] = rng.choice(["web", "shop"], rows)
    table.loc[(days.month == 6) & (table["region"] == "West"), "revenue"] *= 0.3
    return table


def first_answer(file: Path, question: str) -> tuple[float, float]:
    """The seconds of `%load_ext`, and of it and the question together, in a new kernel."""
    manager, client = start_new_kernel(cwd=str(file.parent))
    shown: dict[str, object] = {}

    def run(code: str) -> float:
        # As in JupyterLab, input is allowed, so the live widget is drawn.
        reply = client.execute_interactive(
            code,
            allow_stdin=True,
            timeout=120,
            output_hook=lambda message: shown.update(message["content"].get("data", {})),
        )
        assert reply["content"]["status"] == "ok", reply["content"]
        return time.perf_counter()

    try:
        began = run(f"import pandas as pd\n{file.stem} = pd.read_parquet({file.name!r})")
        loaded = run("%load_ext agentgraph_lab")
        answered = run(f"%%investigate {file.stem} --no-model --fresh\n{question}")
        assert WIDGET in shown and "agl-chart" in str(shown["text/html"])
        run("assert _inv.status == 'done'")
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    return loaded - began, answered - began


def report(work: str, seconds: list[float], most: float = 0) -> None:
    median = statistics.median(seconds)
    result = f"median {median:.2f} s, slowest {max(seconds):.2f} s"
    figure(work, result, f"{most:g} s" if most else "", median <= (most or median))


def new_kernels(cases: dict[str, tuple[pd.DataFrame, str]], trials: int) -> None:
    loads: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        for name, (table, question) in cases.items():
            file = Path(folder, f"{name}.parquet")
            table.to_parquet(file)
            times = [first_answer(file, question) for _ in range(trials)]
            loads += [load for load, _ in times]
            work = f"First answer in a new kernel, imports included: {len(table):,} {name}"
            report(work, [whole for _, whole in times], 5)
    report("%load_ext", loads)


def warm(real: pd.DataFrame, rng: np.random.Generator, trials: int) -> None:
    for name, question in QUESTIONS.items():
        seconds = []
        for _ in range(trials + 1):
            # New rows each time, so that only the imports are warm and no profile is cached.
            table = real.iloc[np.sort(rng.choice(len(real), 300_000, replace=False))]
            began = time.perf_counter()
            causes(question, {"flights": table.reset_index(drop=True)})
            seconds.append(time.perf_counter() - began)
        report(f"300,000 flights, warm, {name}", seconds[1:])


if __name__ == "__main__":
    options = arguments(__doc__, trials=5)
    rng, real = np.random.default_rng(options.seed), flights()
    if (options.only or "") in "new kernel":
        small = orders(rng), "Why did revenue fall in June?"
        large = real, QUESTIONS["month against month"]
        new_kernels({"orders": small, "flights": large}, options.trials)
    if (options.only or "") in "warm":
        warm(real, rng, options.trials)
