"""Every pair and triple of a few small dimensions, for a segment whose parents show nothing."""

from itertools import combinations
from math import log, prod

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.change.moments import Design, moments_of, sum_by
from agentgraph_lab.analysis.change.screening import gains_against


def best_combinations(
    frame: pd.DataFrame, names: list[str], design: Design
) -> list[dict[str, str | None]]:
    """The best segment of each set of dimensions, best first, where luck would not give as much."""
    factors = {name: pd.factorize(frame[name], sort=True, use_na_sentinel=False) for name in names}
    moments = moments_of(frame, design)
    side = np.asarray(frame["period"] == "current", dtype=np.intp)
    whole = sum_by(moments, side, 2)[..., None]
    sets = [chosen for depth in (2, 3) for chosen in combinations(names, depth)]
    found = []
    for chosen in sets:
        shape = tuple(len(factors[name][1]) for name in chosen)
        groups = np.ravel_multi_index((side, *(factors[name][0] for name in chosen)), (2, *shape))
        inside = sum_by(moments, groups, 2 * prod(shape)).reshape(len(moments), 2, -1)
        gains = gains_against(inside, whole, design)
        codes = np.unravel_index(np.argmax(gains), shape)
        values = [factors[name][1][int(code)] for name, code in zip(chosen, codes, strict=True)]
        segment = {n: None if pd.isna(v) else str(v) for n, v in zip(chosen, values, strict=True)}
        found.append((gains.max() / 2 - log(len(sets) * prod(shape)), segment))
    return [segment for score, segment in sorted(found, key=lambda pair: -pair[0]) if score > 0]
