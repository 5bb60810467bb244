"""Finds when a metric moved, for a question that names no period."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np
import pandas as pd

from agentgraph_lab.chain import Sentence, say
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.coverage import data_end, data_start
from agentgraph_lab.knowledge.reading.spans import STEPS, Span, is_finer
from agentgraph_lab.knowledge.schema import TimeAxis

# Sizes are in standard deviations. The bar is high because every unit of the history is tried,
# and higher for single days, which are many and whose noise is skewed.
_CLEAR_STEP = 4.0
_LIKELY_STEP = 2.75
_CLEAR_BURST = 7.0
_DWARFS = 4
_OFFERED = 4
_CONTINUES = 2.5
_WINDOW = 43
_ENOUGH = 10
# How many units back a move may lie and still be what "is down" means.
_RECENT = 6
_FINER = {"month": "day", "week": "day", "day": "hour", "hour": "minute"}


@dataclass(frozen=True)
class Move:
    span: Span
    size: float


@dataclass(frozen=True)
class History:
    """`sign` is 1 to look for rises, -1 for falls and 0 for either, as in "what happened?".

    `current` says that the question is about how things stand now.
    """

    reading: Reading
    axis: TimeAxis
    metric: trees.Tree
    where: trees.Tree | None
    is_total: bool
    sign: int
    current: bool
    _measured: "dict[str, pd.Series[float]]" = field(default_factory=dict)

    @property
    def move(self) -> str:
        return {1: "rise", -1: "fall", 0: "change"}[self.sign]

    def search(
        self, unit: str, latest: Span, usable: Callable[[Span], bool]
    ) -> tuple[list[Span], Sentence | None]:
        """The spans in which the move may lie, and what to ask if none is clearly it.

        No spans means that the latest unit serves.
        """
        if self.current or not self.sign:
            return [span for span in self._still_standing(unit, latest) if usable(span)][:1], None
        steps, bursts = self._moves(unit)
        sudden = self.reading.words.has(english.SUDDEN)
        if not sudden and _is_latest(steps, latest):
            return [], None
        short = [Move(m.span, m.size / _CLEAR_BURST) for m in bursts if m.size >= _CLEAR_BURST]
        long = [Move(m.span, m.size / _CLEAR_STEP) for m in steps if m.size >= _CLEAR_STEP]
        clear = _ranked(short + long) if sudden else (long or short)
        if rivals := [m.span for m in clear[:_OFFERED] if _rivals(m, clear[0]) and usable(m.span)]:
            return rivals, say("reading.which_move", move=self.move) if rivals[1:] else None
        largest = [m.span for m in (*steps[: _OFFERED - 1], *bursts[:1]) if usable(m.span)]
        likely = bool(steps) and steps[0].size >= _LIKELY_STEP
        if (sudden or likely) and largest and latest not in (move.span for move in steps[:1]):
            return largest, say("reading.no_clear_move", move=self.move)
        return [], None

    def _still_standing(self, unit: str, latest: Span) -> list[Span]:
        """Recent steps that have not been undone, unless the latest unit moved itself."""
        levels, found = self._series(unit).tail(_RECENT + 1), []
        for sign in (self.sign,) if self.sign else (1, -1):
            for move in replace(self, sign=sign)._moves(unit)[0]:
                earlier = levels.index < move.span.start
                if move.span == latest:
                    found.append(move)
                elif move.size >= _LIKELY_STEP and earlier.any():
                    gained = sign * (levels[~earlier] - levels[earlier].iloc[-1])
                    found += [move] * bool(gained.iloc[-1] > gained.iloc[0] / 2)
        if _is_latest(found, latest):
            return []
        return [move.span for move in _ranked(found) if move.span != latest]

    def _moves(self, unit: str) -> tuple[list[Move], list[Move]]:
        """Steps from one unit to the next, and bursts of finer units. The largest come first."""
        finer = _FINER.get(unit, unit)
        finer = self.axis.grain if is_finer(finer, self.axis.grain) else finer
        fine = self._series(finer) if finer != unit else pd.Series(dtype=float)
        if len(fine) < _ENOUGH:
            return self._steps(unit, 0.0), []
        excess = _excess(fine, finer)
        noise = _spread(excess.to_numpy())
        units = pd.Series([Span.around(start, unit).start for start in fine.index]).nunique()
        # What chance alone does to the difference between two of the longer units.
        chance = noise * (2 * units / len(fine)) ** 0.5 / (fine.abs().mean() or 1)
        return self._steps(unit, chance), self._bursts(excess / (noise or 1), finer)

    def _series(self, unit: str) -> "pd.Series[float]":
        if unit not in self._measured:
            self._measured[unit] = self._measure(unit)
        return self._measured[unit]

    def _measure(self, unit: str) -> "pd.Series[float]":
        bucket = trees.truncated(trees.trusted(self.axis.sql), unit)
        query = trees.select(self.reading.table, bucket, self.metric.copy()).group_by("1")
        frame = self.reading.query(query if self.where is None else query.where(self.where.copy()))
        values = pd.to_numeric(frame.iloc[:, 1], errors="coerce").astype(float)
        series = values.set_axis(pd.to_datetime(frame.iloc[:, 0]))
        series = series[np.isfinite(series) & series.index.notna()].sort_index()
        if self.is_total and is_finer(self.axis.grain, unit):
            # A total of part of a unit would pass for a fall.
            first, last = (Span.around(edge, unit) for edge in (self.axis.first, self.axis.last))
            if data_start(self.reading, self.axis, first):
                series = series[series.index != first.start]
            if data_end(self.reading, self.axis, last):
                series = series[series.index != last.start]
        return series

    def _steps(self, unit: str, chance: float) -> list[Move]:
        series = self._series(unit)
        if len(series) < 2:
            return []
        sizes = self._step_sizes(series, chance)
        if self.is_total and unit == "month" and is_finer(self.axis.grain, unit):
            # The length of the month is allowed for, but may not be all there is to a move.
            dates = (self._dates_in(Span.around(start, unit)) for start in series.index)
            sizes = np.minimum(2 * sizes, self._step_sizes(series / list(dates), chance))
        found = zip(series.index[1:], sizes, strict=True)
        return _ranked([Move(_span(start, unit), size) for start, size in found if size > 0])

    def _dates_in(self, span: Span) -> int:
        days = pd.date_range(span.start, span.last_moment)
        weekly = self.axis.grain == "week"
        return int((days.day_of_week == self.axis.first.weekday()).sum()) if weekly else len(days)

    def _step_sizes(self, series: "pd.Series[float]", chance: float) -> np.ndarray:
        steps = self.sign * series.diff().to_numpy()[1:]
        # The return from a spike is no fall.
        usual = series.shift().rolling(3, min_periods=1).median()
        gains = np.minimum(steps, self.sign * (series - usual).to_numpy()[1:])
        # A move in the middle of a unit shows half there and half in the next.
        following = np.append(steps[1:], 0)
        halved = (gains > following / 2) & (following > gains / 2)
        gains = np.where(halved, gains + following, gains)
        level = float(series.abs().median())
        # The two largest steps may be the move itself and the way back.
        others = np.sort(np.abs(steps))[: max(1, len(steps) - 2)]
        seen = 1.48 * float(np.median(others)) if len(steps) > 4 or not chance else 0.0
        # A handful of steps tells their usual size poorly, so chance has an equal say.
        seen = (seen + chance * level) / 2 if chance else seen
        sizes: np.ndarray = gains / (max(seen, chance * level, 0.001 * level) or 1)
        return sizes

    def _bursts(self, sizes: "pd.Series[float]", unit: str) -> list[Move]:
        sizes = self.sign * sizes
        high = sizes > _CONTINUES
        runs = (run for _, run in sizes[high].groupby((~high).cumsum()[high]))
        return _ranked(
            [
                Move(Span(_span(run.index[0], unit).start, _span(run.index[-1], unit).end), size)
                for run in runs
                if (size := float(run.sum() / len(run) ** 0.5)) > 0
            ]
        )


def _rivals(move: Move, best: Move) -> bool:
    """A move in the middle of a month shows in that month and the next, but is only one."""
    touches = move.span.start <= best.span.end and best.span.start <= move.span.end
    return move is best or (move.size > 0.6 * best.size and not touches)


def _span(start: pd.Timestamp, unit: str) -> Span:
    moment: datetime = start.to_pydatetime()
    return Span(moment, moment + STEPS[unit])


def _is_latest(steps: list[Move], latest: Span) -> bool:
    """The latest unit is meant if it moved clearly, or somewhat and no other step dwarfs that."""
    own = max((move.size for move in steps if move.span == latest), default=0.0)
    largest = max((move.size for move in steps), default=0.0)
    return own >= _CLEAR_STEP or own >= max(_CLEAR_STEP / 2, largest / _DWARFS)


def _ranked(moves: list[Move]) -> list[Move]:
    return sorted(moves, key=lambda move: -move.size)


def _excess(series: "pd.Series[float]", unit: str) -> "pd.Series[float]":
    """What is left once the level around it and the weekly or daily shape are taken away."""
    window = _WINDOW if unit != "week" else _WINDOW // 3
    excess = series - series.rolling(window, center=True, min_periods=1).median()
    starts = pd.DatetimeIndex(series.index)
    if unit in ("day", "hour"):
        seasons = excess.groupby(starts.day_of_week if unit == "day" else starts.hour)
        if seasons.size().min() >= 3:
            return excess - seasons.transform("median")
    return excess


def _spread(values: np.ndarray) -> float:
    """A standard deviation that a few large values do not inflate, nor many zeros deflate."""
    sizes = np.abs(values)
    return float(np.quantile(sizes, 0.8) / 1.28) or float(values.std())
