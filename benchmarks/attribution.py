"""Which segments moved a ratio or a total, on public cases with known answers."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
from common import arguments, causes, f1_score


def video_leaves(case: Path, start: pd.Timestamp) -> pd.DataFrame:
    return causes(
        "Why is the stall ratio above expected?",
        case / "leaves.parquet",
        metric="sum(actual_numerator) / sum(actual_denominator)",
        expected="sum(expected_numerator) / sum(expected_denominator)",
    )


def video_history(case: Path, start: pd.Timestamp) -> pd.DataFrame:
    minute = pd.Timedelta(minutes=1)
    return causes(
        "Why did the stall ratio rise?",
        case / "history.parquet",
        metric="sum(numerator) / sum(denominator)",
        period=(start, start + minute),
        baseline=(start - 4 * minute, start),
    )


def squeeze(case: Path, start: pd.Timestamp) -> pd.DataFrame:
    return causes("Why does actual differ from expected?", case / "leaves.parquet")


Method = Callable[[Path, pd.Timestamp], pd.DataFrame]
WORK: dict[str, tuple[str, Method, float]] = {
    "video, actual against expected": ("attribution-video", video_leaves, 0.8),
    "video, a minute against the four before": ("attribution-video", video_history, 0),
    "squeeze": ("attribution-squeeze", squeeze, 0.97),
}


def score(folder: Path, method: Method, verbose: bool) -> float:
    right = wrong = missed = 0
    for case in pd.read_csv(folder / "cases.csv").to_dict("records"):
        found = method(folder / case["case"], pd.Timestamp(case["incident_start"]))
        named = {
            "&".join(f"{key}={value}" for key, value in sorted(subject.items()))
            for subject in found.loc[found["kind"] == "segment", "subject"]
        }
        true = set(case["true_segments"].split(";"))
        right += len(named & true)
        wrong += len(named - true)
        missed += len(true - named)
        if verbose and named != true:
            print(f"  {case['case']}: {sorted(true)} but {sorted(named)}")
    return 2 * right / (2 * right + wrong + missed)


if __name__ == "__main__":
    options = arguments(__doc__)
    for name, (folder, method, aim) in WORK.items():
        if (options.only or "") in name:
            f1_score(name, score(options.data / folder, method, options.verbose), aim)
