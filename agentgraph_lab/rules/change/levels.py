"""One level of the drill-down, read: its segments, their gains, and the best leads."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from agentgraph_lab.analysis.change import screening
from agentgraph_lab.analysis.change.cube import OTHER
from agentgraph_lab.analysis.change.gains import share_gain, stature
from agentgraph_lab.analysis.change.moments import ROWS, Floats, Ints, sum_by
from agentgraph_lab.chain import Step
from agentgraph_lab.knowledge.measuring.dimensions import Segment, segment_label
from agentgraph_lab.rules.change.change import Change

LEVELS = ("by_dimension", "pairs", "triples")
BEAM, NARROW_BEAM, BEAM_PER_DIMENSION = 12, 6, 2
# Above this many rows compared, each lead costs more and the evidence for the best is stronger.
NARROW_ABOVE_ROWS = 150_000
# A lead's gain, which is about a z-score squared, must reach this.
MIN_GAIN = 6
RESPELLING_GAIN = 15
SMALL_DIMENSION, COARSE_DIMENSION = 12, 30


class Level:
    """One step's result, with each row's segment and its gain against all other rows."""

    def __init__(self, change: Change, step: Step, first: "Level | None" = None) -> None:
        assert step.frame is not None
        self.change, self.step, self.first = change, step, first or self
        self.frame = frame = step.frame.reset_index(drop=True)
        self.moments = screening.slice_moments(frame, change.design)
        texts = frame["value"].astype("str").tolist()
        self.values: list[str | None] = [text if isinstance(text, str) else None for text in texts]
        self.names: list[str] = frame["dimension"].astype("str").tolist()
        kinds = {name: change.comparison.dimension(name).kind for name in set(self.names)}
        self.kinds = [kinds[name] for name in self.names]
        self.parents: list[Segment] = [{}] * len(frame)
        if first:
            leads = {label(change, lead): lead for lead in step.params["within"]}
            self.parents = [leads[within] for within in frame["within"].tolist()]
        keys = ["within", "dimension"] if first else ["dimension"]
        self.groups = np.asarray(frame.groupby(keys, sort=False).ngroup(), dtype=np.intp)
        sums = sum_by(self.moments, self.groups, int(self.groups.max()) + 1)
        self.whole: Floats = first.whole if first else sums[..., np.argmax(sums[ROWS].sum(0))]
        self.restating: dict[str, str] = {}
        self.barred: list[tuple[str, str | None]] = []
        self.respelt: list[tuple[str, list[str]]] = []
        self.mix = np.zeros(len(frame))
        if not first:
            self._vet()
        evened = self._evened()
        self.gain = screening.gains_against(evened, self.whole[..., None], change.design)
        inner_gain = screening.gains_against(evened, sums[..., self.groups], change.design)
        # A lead must stand out from all rows, and also from the segment it lies in.
        self.strength = np.minimum(self.gain, inner_gain)
        usable = self.first.usable
        self.allowed = np.array(
            [pair in usable for pair in zip(self.names, self.values, strict=True)]
        )

    @property
    def is_large(self) -> bool:
        return bool(self.whole[ROWS].sum() > NARROW_ABOVE_ROWS)

    @property
    def lumped(self) -> set[str]:
        """The dimensions of which only the largest values are listed."""
        return set(self.step.params.get("largest_of", ()))

    @cached_property
    def rows_of(self) -> dict[str, Ints]:
        """Each dimension's rows."""
        found = self.frame.groupby("dimension").indices
        return {str(name): np.asarray(rows, dtype=np.intp) for name, rows in found.items()}

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The number of values of each dimension that may be named."""
        return {n: len(rows) for n, rows in sorted(self.rows_of.items()) if n not in self.restating}

    @cached_property
    def usable(self) -> set[tuple[str, str | None]]:
        """The conditions that may be named. A value that an edit took out of here stays out."""
        pairs = zip(self.names, self.values, strict=True)
        return {p for p in pairs if p[0] not in self.restating and p[1] != OTHER} - set(self.barred)

    def segment(self, row: int) -> dict[str, str | None]:
        return {**self.parents[row], self.names[row]: self.values[row]}

    @cached_property
    def leads(self) -> list[int]:
        """The rows that stand out most."""
        least = 0 if self.change.design.paired else MIN_GAIN
        worthy = self.allowed & (self.strength > least)
        count = NARROW_BEAM if self.is_large else BEAM
        ranking = self.gain
        if not self.change.design.paired:
            # Small segments that are sure of their change must leave room for large ones.
            whole = self.whole[..., None]
            statures = stature(self.moments, whole) * stature(self.moments, whole, by_rows=False)
            ranking = ranking * np.sqrt(statures)
        chosen: list[int] = []
        best = np.flatnonzero(worthy)[np.argsort(-ranking[worthy], kind="stable")][:200]
        # A segment that two parents reach ties with itself, and no rounding error may decide.
        order = {row: (-float(f"{ranking[row]:.7g}"), str(self.segment(row))) for row in best}
        for row in sorted(order, key=order.__getitem__):
            siblings = [other for other in chosen if self.groups[other] == self.groups[row]]
            alike = [other for other in chosen if self.kinds[other] == self.kinds[row]]
            # One strong value must not fill the beam, neither as a parent nor inside many.
            twins = [other for other in chosen if self._condition(other) == self._condition(row)]
            kin = [other for other in chosen if self.parents[other] == self.parents[row] != {}]
            room = max(len(siblings), len(twins), len(kin)) < BEAM_PER_DIMENSION
            # Weekdays and bands swing with the days, and would fill the beam with noise.
            room = room and (self.kinds[row] in ("column", "hour") or not alike)
            room = room and all(self.segment(row) != self.segment(other) for other in chosen)
            if room and (not siblings or self._stands_out_without(row, siblings, least)):
                chosen.append(int(row))
            if len(chosen) == count:
                break
        return chosen

    def _condition(self, row: int) -> tuple[str, str | None]:
        return self.names[row], self.values[row]

    def _stands_out_without(self, row: int, siblings: list[int], least: float) -> bool:
        """Beside a segment that fell, every other one looks as if it rose."""
        others = self.groups == self.groups[row]
        others[siblings] = False
        whole = self.moments[..., others].sum(axis=2, keepdims=True)
        return bool(
            screening.gains_against(self.moments[..., [row]], whole, self.change.design)[0] > least
        )

    def _vet(self) -> None:
        measure, design = self.change.measure, self.change.design
        binary = measure.binary and not design.paired
        asked = self.change.context.goal.params.get("dimensions")
        partitions = set()
        ranges = self.frame.reindex(columns=["low", "high"]).astype(float).to_numpy()
        for name in sorted(self.rows_of, key=self._preference):
            rows = self.rows_of[name]
            sums = self.moments[:3, :, rows].reshape(6, -1).round(6) + 0.0
            partition = sums[:, np.lexsort(sums)].tobytes()
            values, band = (
                self.moments[..., rows],
                self.change.comparison.dimension(name).kind == "band",
            )
            sized = measure.shape not in ("count", "distinct") and not design.paired and not asked
            if (
                partition in partitions
                and not design.paired
                and self.whole[ROWS].sum() >= 200
                and self._uneven(rows)
            ):
                self.restating[name] = "alias"
            elif screening.restates_period(values) and self.whole[ROWS].min() > 0:
                self.restating[name] = "period" if len(rows) <= SMALL_DIMENSION else "unique"
            elif sized and screening.restates_metric(values, ranges[rows], band, binary):
                self.restating[name] = "metric"
            elif not band:
                self.mix[rows] = screening.mix_weights(values, design)
            partitions.add(partition)
            self._bar_respellings(name, rows)
            if binary and name not in self.restating:
                flagged = rows[screening.always_flagged(values) > 0]
                self.barred += [(name, self.values[row]) for row in flagged]

    def _preference(self, name: str) -> tuple[bool, bool, str]:
        """Of two columns that split the rows alike, the one that reads as a name is kept."""
        dimension = self.change.comparison.dimension(name)
        return dimension.kind != "column", dimension.type != "text", name

    def _uneven(self, rows: Ints) -> bool:
        """Equal counts in two balanced columns do not show that they split the rows alike."""
        return len(np.unique(self.moments[:2, :, rows].reshape(4, -1), axis=1).T) == len(rows) > 1

    def _bar_respellings(self, name: str, rows: Ints) -> None:
        """ "West" giving way to "WEST" is a change in the data, and none in the business."""
        alike: dict[str, list[int]] = {}
        for row in rows.tolist():
            spelling = "".join(str(self.values[row]).casefold().replace("_", "").split())
            alike.setdefault(spelling, []).append(row)
        for group in (group for group in alike.values() if len(group) > 1):
            counts = self.moments[ROWS][:, group]
            if share_gain(counts[:, 0], counts[:, 1:].sum(axis=1)) > RESPELLING_GAIN:
                self.barred += [(name, self.values[row]) for row in group]
                self.respelt.append((name, sorted(f"“{self.values[row]}”" for row in group)))

    def _evened(self) -> Floats:
        """A month with five Mondays has more Monday in it, which is no lead."""
        design, moments = self.change.design, self.moments.copy()
        if design.total and design.unit == "day":
            dimension = self.change.comparison.dimension
            for name in (n for n in self.first.rows_of if dimension(n).kind == "weekday"):
                shares = [
                    starts.day_name().value_counts(normalize=True) for starts in design.buckets
                ]
                ratios = (shares[1] / shares[0]).fillna(1).to_dict()
                rows = zip(self.names, self.values, self.parents, strict=True)
                days = [value if own == name else parent.get(name) for own, value, parent in rows]
                moments[:, 0] *= [ratios.get(day, 1.0) for day in days]
        return moments


def label(change: Change, segment: Segment) -> str:
    return segment_label(segment, {name: change.comparison.dimension(name) for name in segment})


def levels_of(change: Change) -> list[Level]:
    levels: list[Level] = []
    for name in LEVELS:
        if (step := change.context.earlier(name)) is None:
            break
        first = levels[0] if levels else None
        key = ("level", step.result_key, first and first.step.result_key)
        levels.append(change.context.once(key, partial(Level, change, step, first)))
    return levels


def movers(level: Level, count: int) -> Any:
    """The rows that add most to the change, either way, among the table's own columns if any."""
    sizes = np.abs(screening.contributions(level.moments, level.whole, level.change.design))
    own = level.allowed & [kind == "column" for kind in level.kinds]
    coarse = own & (np.bincount(level.groups)[level.groups] <= COARSE_DIMENSION)
    usable = next((rows for rows in (coarse, own) if rows.any()), level.allowed)
    usable = usable & (sizes > 0) & (np.bincount(level.groups)[level.groups] > 1)
    order = sorted(
        np.flatnonzero(usable), key=lambda r: (-sizes[r], level.names[r], str(level.values[r]))
    )
    # Two columns can name the same rows, as a city and its postcode do.
    unlike = {
        level.moments[..., row].round(6).tobytes(): row for row in reversed(order[: 10 * count])
    }
    return sorted(unlike.values(), key=order.index)[:count]
