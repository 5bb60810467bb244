"""A change split into parts that add up to it, with no row in two of them.

In order: faults in the data, segments, a shift in mix, particular days, the calendar, the rest.
"""

import json
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.change.by_days import ByDays
from agentgraph_lab.analysis.change.cube import Cube
from agentgraph_lab.analysis.change.day_noise import Days
from agentgraph_lab.analysis.change.episodes import (
    SEAT_HOLDS,
    ParticularDays,
    onset,
    particular_days,
    seat_of,
)
from agentgraph_lab.analysis.change.mix import Mix, strongest_mix
from agentgraph_lab.analysis.change.moments import ROWS, TOTAL, WEIGHT, Floats, Mask, divide
from agentgraph_lab.analysis.change.segments import Found, Search, yardstick_for
from agentgraph_lab.analysis.change.yardstick import log_p_of

# A change in everything is named at this level, stricter than for a segment's corrected test.
BROAD_ALPHA = 0.01
# The least parts of the change that are worth naming.
MIN_FAULT, MIN_MIX, MIN_CALENDAR, MIN_BROAD = 0.1, 0.3, 0.25, 0.2

Row = dict[str, Any]


def material_faults(checks: pd.DataFrame | None, change: float) -> pd.DataFrame:
    """The failed checks, with `material` on those kinds that moved the metric enough to matter."""
    if checks is None:
        checks = pd.DataFrame(
            {"passed": [True], "check": "", "period": "", "column": "", "effect": 0.0}
        )
    failed = checks[~checks["passed"].astype(bool)]
    effects = failed.groupby(["check", "period", "column"], dropna=False)["effect"].transform("sum")
    return failed.assign(material=(effects.abs() >= MIN_FAULT * abs(change)) & (effects != 0))


class Ledger:
    """`levels` are the metric's overall two values, which the parts must add up to.

    `whole` holds the moments of each side before any fault was left out of the cube.
    """

    def __init__(
        self, cube: Cube | None, levels: Floats, whole: Floats, faults: pd.DataFrame
    ) -> None:
        self.levels, self.whole = levels, whole
        self.change = float(levels[1] - levels[0])
        self.rows: list[Row] = [_fault_row(group) for _, group in _by_kind(faults)]
        self.faults = faults[faults["material"]]
        self._cube = cube

    @property
    def cube(self) -> Cube:
        assert self._cube is not None
        return self._cube

    def explain(
        self,
        alpha: float,
        max_segments: int,
        barred: Collection[tuple[str, str | None]],
        narrowed: bool,
    ) -> pd.DataFrame:
        """`narrowed` says that an edit left rows out of the cube."""
        if self._cube is None or self.cube.leaves()[WEIGHT].sum(axis=1).min() <= 0:
            self.rows.append({"part": "rest", "cause": False, "contribution": self._unexplained()})
            return self._frame()
        self.design, self.yardstick = self.cube.design, yardstick_for(self.cube)
        self.sums = self.cube.leaves()
        # An edit's condition may hold for every row.
        narrowed = narrowed and not np.allclose(self.sums.sum(axis=2), self.whole, 1e-9, 0)
        self._scale(narrowed)
        if narrowed:
            left_out = self._unexplained() - self.unit * self._contribution(self.sums.sum(axis=2))
            self.rows.append({"part": "left_out", "cause": False, "contribution": left_out})
        mix = strongest_mix(self.yardstick, np.ones(self.cube.size, dtype=bool), alpha)
        found = self._search(mix, alpha, max_segments, barred)
        remaining = self._segments(found, mix, alpha)
        self._remainder(remaining)
        return self._frame()

    def _scale(self, narrowed: bool) -> None:
        """Stand in for the faulty days that were left out, at their period's usual level."""
        design = self.design
        self.unit, self.filling = 1.0, np.ones(2)
        if design.total and len(self.faults) and not narrowed:
            effects = self.faults.groupby("period")["effect"].sum()
            mended = self.levels - [-effects.get("baseline", 0), effects.get("current", 0)]
            self.filling = divide(mended, self.sums[TOTAL].sum(axis=1), 1)
        elif design.averaged:
            self.filling = divide(self.levels, self.whole[TOTAL], 1)
        self.sums = self.sums * self.filling[:, None]
        self.totals = self.sums.sum(axis=2)
        proxy = np.diff(design.value(self.whole))[0]
        if not design.total and not np.isclose(proxy, self.change):
            # A quantile's change is shared out as the rows that crossed it are.
            self.unit = float(divide(self.change, proxy)) if proxy * self.change > 0 else np.nan

    def _contribution(self, sums: Floats) -> float:
        """For a ratio, measured from the overall baseline, so that mere size adds nothing."""
        if self.design.total:
            return float(sums[TOTAL, 1] - sums[TOTAL, 0])
        level = self.design.value(self.totals)[0]
        return float(np.diff((sums[TOTAL] - level * sums[WEIGHT]) / self.totals[WEIGHT])[0])

    def _search(
        self,
        mix: Mix | None,
        alpha: float,
        most: int,
        barred: Collection[tuple[str, str | None]],
    ) -> list[Found]:
        """A storm hits segments unevenly, so they must stand out on ordinary days too.

        The exception is a segment that holds nearly all that happened on the unusual days.
        """
        cube = self.cube
        search = Search(self.yardstick, alpha, barred)
        if (
            mix
            and isinstance(self.yardstick, ByDays)
            and divide(mix.effect, search.change) >= MIN_MIX
        ):
            # Against a rest whose mix has shifted, every steady segment would stand out.
            cube = cube.at_even_mix(mix.path[0][0])
            search = Search(yardstick_for(cube), alpha, barred, search.change)
        singled = self._particular_days(cube.series(search.remaining))
        if singled is None:
            return search.run(most)
        at = np.flatnonzero(cube.observed())[singled.at]
        ordinary = cube.without(at)
        found = Search(yardstick_for(ordinary), alpha, barred, search.change).run(most)
        everything = np.ones(cube.size, dtype=bool)
        carriers = [
            whole
            for whole in search.run(most)[:1]
            if whole.standing == "cause"
            and divide(whole.excess, singled.contribution) >= SEAT_HOLDS
            and search.yardstick.share(whole.leaves, everything) <= 0.5
        ]
        if carriers:
            return [*carriers, *(f for f in found if not (f.leaves <= carriers[0].leaves).all())]
        if most and (seat := seat_of(cube, ordinary, lambda path: search.allows(path, soft=0))):
            found.append(Found(seat, cube.mask(seat), "cause", np.nan, np.nan))
            self.seat_days = cube.timeline.starts[at]
        return found

    def _particular_days(self, series: Floats) -> ParticularDays | None:
        if self.design.total and not self.design.accrues:
            return None
        days = Days(self.cube.timeline, self.cube.observed())
        return particular_days(series, days, self.design, self.totals[WEIGHT])

    def _segments(self, found: list[Found], mix: Mix | None, alpha: float) -> Mask:
        causes = [f for f in found if f.standing == "cause"]
        remaining = np.ones(self.cube.size, dtype=bool)
        for cause in causes:
            leaves = self.cube.mask(cause.path) & remaining
            if not leaves.any():
                continue
            remaining &= ~leaves
            timing = self._onset(leaves)
            if np.isnan(cause.log_p):
                timing = {"shape": "days", "times": _times(self.seat_days)}
            self.rows.append(self._segment_row(cause, leaves, "segment") | timing)
        if causes and remaining.any():
            mix = strongest_mix(self.yardstick, remaining, alpha)
        if mix and remaining.any():
            self._add_mix(mix, remaining, least=2 * MIN_MIX if causes else MIN_MIX)
        for other in (f for f in found if all(f is not cause for cause in causes)):
            part = "exception" if other.standing == "exception" else "minor"
            self.rows.append(self._segment_row(other, other.leaves, part))
        return remaining

    def _segment_row(self, found: Found, leaves: Mask, part: str) -> Row:
        segment = json.dumps(self.cube.segment(found.path), ensure_ascii=False)
        sums = self.sums[:, :, leaves].sum(axis=2)
        row = {"part": part, "cause": part == "segment", "segment": segment, **self._describe(sums)}
        return row | {"p_value": float(np.exp(found.log_p))}

    def _describe(self, sums: Floats) -> Row:
        """Both sides of a set of rows, and its contribution split in two."""
        design, contribution = self.design, self._contribution(sums)
        size = TOTAL if design.total else WEIGHT
        (before, after), shares = design.value(sums), divide(sums[size], self.totals[size], np.nan)
        row = {"baseline": before, "current": after, "contribution": contribution * self.unit}
        row |= {"usual_share": shares[0], "current_share": shares[1]}
        row |= {"baseline_rows": sums[ROWS, 0], "current_rows": sums[ROWS, 1]}
        if not design.total:
            rate = float(np.nan_to_num(shares[1] * (after - before)))
            return row | {"mix": (contribution - rate) * self.unit, "rate": rate * self.unit}
        averages = divide(sums[TOTAL], sums[ROWS], np.nan)
        value = float(np.nan_to_num(sums[ROWS, 1] * (averages[1] - averages[0])))
        row |= {"baseline_average": averages[0], "current_average": averages[1]}
        return row | {"volume": contribution - value, "value": value}

    def _add_mix(self, mix: Mix, remaining: Mask, least: float) -> None:
        effect = mix.effect * self.unit
        if divide(effect, self.change) < least:
            return
        leaves = self.cube.mask(mix.path) & remaining
        segment = json.dumps(self.cube.segment(mix.path), ensure_ascii=False)
        others = self.design.value(self.sums[:, :, remaining & ~leaves].sum(axis=2))
        row = self._describe(self.sums[:, :, leaves].sum(axis=2))
        row |= {"contribution": effect, "mix": effect, "rate": mix.within * self.unit}
        row |= {"others_baseline": others[0], "against": mix.against, "p_value": np.exp(mix.log_p)}
        self.rows.append({"part": "mix", "cause": True, "segment": segment, **row})

    def _remainder(self, remaining: Mask) -> None:
        cube, design = self.cube, self.design
        series = cube.series(remaining)
        observed = cube.observed()
        singled = self._particular_days(series) if remaining.any() else None
        effect = singled.contribution * self.unit if singled else 0
        effect *= self.filling[singled.side] if singled and design.averaged else 1
        if (
            singled
            and effect * self._unexplained() > 0
            and abs(effect) >= MIN_BROAD * abs(self.change)
        ):
            at = np.flatnonzero(observed)[singled.at]
            sides = (singled.usual, singled.actual)[:: 2 * singled.side - 1]
            self.rows.append(
                {"part": "days", "cause": True, "baseline": sides[0], "current": sides[1]}
                | {"contribution": effect}
                | {
                    "times": _times(cube.timeline.starts[at]),
                    "period": ("baseline", "current")[singled.side],
                }
            )
            observed[at] = False
        ordinary = Days(cube.timeline, observed)
        sums = cube.timeline.sides(series * observed) * self.filling
        by_days = isinstance(self.yardstick, ByDays)
        change, variance, df = ordinary.change(series, design)
        log_p = (
            log_p_of(change, variance, df)
            if by_days
            else self.yardstick.test_change(remaining).log_p
        )
        error = np.sqrt(variance) * (ordinary.counts[1] if design.accrues else 1)
        rest = self._describe(sums) if remaining.any() else {}
        if design.accrues and remaining.any():
            daily = divide(sums[TOTAL] / self.filling, ordinary.counts, np.nan)
            rest |= {"baseline_per_bucket": daily[0], "current_per_bucket": daily[1]}
            if not design.averaged:
                self._calendar(series, ordinary, error)
        left = self._unexplained()
        # A total that stood still over a longer period is no change, whatever its daily rate did.
        still = design.accrues and abs(self.change) < 2 * error
        still = still and not design.averaged and not self._causes()
        broad = (
            log_p < np.log(BROAD_ALPHA)
            and not still
            and not abs(left) < MIN_BROAD * abs(self.change)
        )
        rest |= {"contribution": left, "p_value": float(np.exp(log_p))}
        if broad and any(row["part"] == "mix" for row in self.rows):
            broad = left * self.change > 0
        timing = self._onset(remaining, alone=True) if broad else {}
        self.rows.append({"part": "broad" if broad else "rest", "cause": broad} | rest | timing)

    def _calendar(self, series: Floats, days: Days, error: float) -> None:
        """What the baseline's ordinary days would have given over the current period's calendar."""
        timeline = self.cube.timeline
        totals = series[TOTAL, days.observed]
        pattern = days.pattern(totals)
        factors = dict(zip(timeline.season[days.observed], pattern, strict=True))
        # Without a weekly shape, a weekday that is always empty still adds nothing.
        known = np.isin(timeline.season, timeline.season[days.observed])
        never = ~known & (days.counts.sum() >= 0.6 * len(timeline)) & (len(timeline) >= 28)
        worth = np.array([factors.get(season, 1.0) for season in timeline.season]) * ~never
        lengths = np.bincount(timeline.side, worth)
        held = days.observed | self._quiet(days)
        level = divide(days.by_side(totals)[0], np.sum(worth * held * (timeline.side == 0)))
        effect = float(level * (lengths[1] - lengths[0]))
        if abs(effect) <= 1e-9 * abs(level):
            return
        cause = divide(effect, self.change) >= MIN_CALENDAR and abs(effect) >= 2 * error
        cause = bool(cause and abs(self.change) >= 2 * error)
        counts = np.bincount(timeline.side, ~never)
        by_length = level * lengths[0] * (counts[1] / counts[0] - 1)
        shape = "working" if never.any() else "length"
        if abs(effect - by_length) > 0.25 * abs(effect):
            shape = "both" if by_length else "weekdays"
        row = {"part": "calendar", "cause": cause, "shape": shape}
        row |= {"baseline": counts[0], "current": counts[1]}
        self.rows.append(row | {"contribution" if cause else "volume": effect})

    def _quiet(self, days: Days) -> Mask:
        """Buckets that are empty by nature, not through a fault or by being singled out."""
        faulty = self.cube.timeline.starts.isin(self.faults.get("bucket", []))
        return np.asarray(~self.cube.observed() & ~faulty)

    def _onset(self, leaves: Mask, alone: bool = False) -> Row:
        cube, design = self.cube, self.design
        days = Days(cube.timeline, cube.observed())
        if not days.enough or not cube.timeline.starts.is_monotonic_increasing:
            return {}
        own, rest = (design.value(cube.series(m)[:, days.observed]) for m in (leaves, ~leaves))
        if alone or leaves.all():
            values = own / days.pattern(own) if design.total else own
        else:
            values = divide(own, np.abs(own) + np.abs(rest), np.nan) if design.total else own - rest
        # With one year a side, a summer cannot be told from a shift that began in spring.
        if days.follows_the_year(values) or (found := onset(values, days)) is None:
            return {}
        starts = cube.timeline.starts[days.observed]
        return {"shape": found.shape, "times": _times(starts[[found.first, found.last]])}

    def _causes(self) -> list[Row]:
        return [row for row in self.rows if row["cause"]]

    def _unexplained(self) -> float:
        counted = [row for row in self.rows if row["cause"] or row["part"] == "left_out"]
        return self.change - float(np.nansum([row["contribution"] for row in counted]))

    def _frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.rows)
        frame["share"] = frame["contribution"] / (self.change or np.nan)
        first = ["part", "cause", "segment", "baseline", "current", "contribution", "share"]
        return frame.reindex(columns=[*first, *frame.columns.difference(first, sort=False)])


def _by_kind(faults: pd.DataFrame) -> Any:
    return faults.groupby(["check", "period", "column"], dropna=False, sort=False)


def _fault_row(group: pd.DataFrame) -> Row:
    first = group.iloc[0]
    combine = np.mean if first["check"] == "null_values" else np.sum
    return {
        "part": first["check"],
        "cause": bool(first["material"]),
        "contribution": group["effect"].sum(),
        "period": first["period"],
        "column": first["column"],
        "found": combine(group["found"]),
        "usual": group["usual"].max()
        if first["check"] == "single_row"
        else combine(group["usual"]),
        "times": _times(pd.DatetimeIndex(group["bucket"]).sort_values()),
    }


def _times(starts: pd.DatetimeIndex) -> str:
    return json.dumps([start.isoformat() for start in starts])
