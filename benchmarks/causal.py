"""Root causes in fresh synthetic supply chains, each with a random fault or none, and a decoy.

    python benchmarks/causal.py --seed 1000

Of `--trials` simulations, a quarter have no fault. None is left out for having a weak effect.
"""

import runpy
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from random import Random

from common import arguments, ask, share

import agentgraph_lab as agl

WORKSPACE = agl.Workspace("supply-chain").folder
SIMULATION = runpy.run_path(str(WORKSPACE / "simulation.py"))
Fault = SIMULATION["Fault"]
ENTITIES = {
    "supplier": list(SIMULATION["SUPPLIERS"]),
    "line": SIMULATION["LINES"],
    "product": list(SIMULATION["PRODUCTS"]),
    "customer": list(SIMULATION["CUSTOMERS"]),
    "carrier": sorted({carrier for _, carrier in SIMULATION["CUSTOMERS"].values()}),
}
TRANSFERS, LATE = "the share of external transfers rise", "the late delivery rate rise"
COST, SALES = "the cost overrun rise", "sales achievement fall"
# For each kind of fault: its metric, its entity, the range of its size, and what is asked.
FAULTS = {
    "late": ("supplier_delay_days", "supplier", (9, 16), (TRANSFERS, LATE, COST)),
    "bad_parts": ("incoming_reject_rate", "supplier", (0.2, 0.45), ("the defect rate rise",)),
    "price": ("purchase_price_index", "supplier", (0.2, 0.5), (COST,)),
    "breakdown": ("downtime_hours", "line", (0.4, 0.8), (TRANSFERS, LATE, COST)),
    "drift": ("defect_rate", "line", (0.3, 0.5), (TRANSFERS, "the complaint rate rise")),
    "surge": ("units_ordered", "product", (0.6, 1.1), (TRANSFERS, LATE)),
    "discount": ("discount_rate", "customer", (0.2, 0.4), (SALES,)),
    "slow": ("transit_days", "carrier", (1, 3), (LATE, "the complaint rate rise")),
}
# Faults that cannot bring about what is asked. Any question can also get a supplier who is two
# days late: that is upstream and abnormal, but safety stock absorbs it.
DECOYS = {TRANSFERS: ("price", "discount", "slow"), COST: ("discount", "slow"), SALES: ("price",)}
OTHER_DECOYS = ("price", "discount")


@dataclass
class Case:
    """`folder` is the workspace that holds its tables. `root` is empty when nothing is at fault."""

    folder: Path
    kind: str
    asked: str
    month: date
    root: dict[str, str]
    faults: list[object]

    @property
    def question(self) -> str:
        return f"Why did {self.asked} this month?"


def random_fault(random: Random, kind: str, month: date) -> object:
    _, column, sizes, _ = FAULTS[kind]
    start = month + timedelta(random.randint(-8, 10))
    entity = random.choice(ENTITIES[column])
    return Fault(kind, entity, start, random.randint(20, 45), random.uniform(*sizes))


def simulated(seed: int, clean: bool, folder: Path) -> Case:
    random = Random(seed)
    month = date(2025, random.randint(1, 11), 1)
    kind = random.choice(list(FAULTS))
    metric, column, _, questions = FAULTS[kind]
    fault, asked = random_fault(random, kind, month), random.choice(questions)
    decoy = random_fault(random, random.choice([*DECOYS.get(asked, OTHER_DECOYS), "late"]), month)
    if decoy.kind == "late":
        others = [name for name in ENTITIES["supplier"] if name != fault.entity]
        decoy = Fault("late", random.choice(others), decoy.start, decoy.days, 2)
    faults = [decoy] if clean else [decoy, fault]
    first = month - timedelta(random.randint(90, 240))
    last = month.replace(month=month.month + 1) - timedelta(1)
    for name, frame in SIMULATION["simulate"](seed, first, last, faults).items():
        frame.to_parquet(folder / "data" / f"{name}.parquet")
    root = {} if clean else {"metric": metric, column: fault.entity}
    return Case(folder, "clean" if clean else kind, asked, month, root, faults)


def cases(trials: int, seed: int) -> Iterator[Case]:
    """Each overwrites the tables of the one before."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(WORKSPACE, Path(scratch) / "supply-chain")
        for number in range(seed, seed + trials):
            yield simulated(number, number % 4 == 0, folder)


def main() -> None:
    options = arguments(__doc__)
    runs: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for case in cases(options.trials, options.seed):
        inv = ask(case.question, workspace=case.folder)
        found = inv.findings.loc[inv.findings["role"] == "cause", "subject"].tolist()
        first = found[0] if found else {}
        correct = case.root.items() <= first.items() if case.root else not found
        runs[case.kind] += 1
        right[case.kind] += correct
        if options.verbose and not correct:
            print(f"{case.faults}\n{inv.answer}\n", flush=True)
    clean, quiet = runs.pop("clean", 0), right.pop("clean", 0)
    for kind in sorted(runs):
        print(f"{kind:10} {right[kind]} of {runs[kind]}")
    share("A random fault: root cause and entity come first", right.total(), runs.total(), 0.9)
    share("No fault: a cause is named", clean - quiet, clean, most=0.05)


if __name__ == "__main__":
    main()
