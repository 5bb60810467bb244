"""The seeds of the random cases. ROBUSTNESS_TIMES=20 tries twenty times as many."""

import os

TIMES = int(os.environ.get("ROBUSTNESS_TIMES", "1"))


def seeds(count):
    return range(count * TIMES)
