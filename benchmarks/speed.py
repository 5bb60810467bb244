"""How long loading the extension and a warm investigation take."""

import statistics
import subprocess
import sys
import time

import numpy as np
from common import arguments, causes, flights

LOAD = """
import time
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
began = time.perf_counter()
shell.run_line_magic("load_ext", "agentgraph_lab")
print(time.perf_counter() - began)
"""
QUESTIONS = {
    "month against month": "Why did the average departure delay rise in June?",
    "all rows compared": "Why did the average departure delay change in H2 2013?",
}


def summary(seconds: list[float]) -> str:
    return f"median {statistics.median(seconds):.3f} s, slowest {max(seconds):.3f} s"


if __name__ == "__main__":
    options = arguments(__doc__, trials=7)
    loads = [
        float(subprocess.check_output([sys.executable, "-c", LOAD])) for _ in range(options.trials)
    ]
    print(f"%load_ext: {summary(loads)}")
    real = flights()
    rng = np.random.default_rng(options.seed)
    for name, question in QUESTIONS.items():
        seconds = []
        for _ in range(options.trials + 1):
            # New rows each time, so that only the imports are warm and no profile is cached.
            table = real.iloc[np.sort(rng.choice(len(real), 300_000, replace=False))]
            began = time.perf_counter()
            causes(question, {"flights": table.reset_index(drop=True)})
            seconds.append(time.perf_counter() - began)
        print(f"300,000 rows, {name}: {summary(seconds[1:])}", flush=True)
