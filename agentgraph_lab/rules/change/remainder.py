"""What is left once the named parts are taken out: a broad change, noise, or an open question."""

import numpy as np

from agentgraph_lab.analysis.change.moments import TOTAL, WEIGHT, divide
from agentgraph_lab.analysis.change.timeline import MIN_BUCKETS
from agentgraph_lab.chain import Finding, Outcome, Sentence, Style, say
from agentgraph_lab.chain.sentence import Argument
from agentgraph_lab.rules.change import history
from agentgraph_lab.rules.change.change import Change
from agentgraph_lab.rules.change.levels import LEVELS, Level
from agentgraph_lab.rules.change.parts import Part

# A change is broad when this part of the sizeable segments moved its way.
BREADTH = 0.65
# With no measure of noise, a change beyond this part of the baseline is not called ordinary.
NOTABLE = 0.05
# A segment was spared when it moved by less than this part of what the whole did.
SPARED = 0.5


def partial_steps(change: Change) -> tuple[str, ...]:
    """Edited steps that may hide a segment. "Broad" and "nothing unusual" speak of them all."""
    steps = map(change.context.earlier, ("over_time", *LEVELS, "combinations", "cells"))
    return tuple(step.id for step in steps if step and step.partial)


def outcome_of(change: Change, parts: list[Part], rest: Part, broad: bool) -> Outcome:
    if broad or any(part.is_cause for part in parts):
        return "answered"
    if partial_steps(change) or _narrowed(parts):
        return "inconclusive"
    return _outcome_in_searched_rows(change, rest)


def _narrowed(parts: list[Part]) -> bool:
    return any(part.kind == "left_out" for part in parts)


def _outcome_in_searched_rows(change: Change, rest: Part) -> Outcome:
    if rest.is_cause or not rest.has("p_value"):
        return "inconclusive"
    # Segments that offset each other can hide behind a steady total.
    if change.comparison.dimensions and not change.context.earlier("cells"):
        return "inconclusive"
    if _noise_is_known(change):
        return "nothing_unusual"
    found = history.precedent(change, change.context.earlier("history"))
    small = abs(rest.number("contribution")) <= NOTABLE * abs(change.levels[0])
    ordinary = found.as_large > 0 if found else small
    return "nothing_unusual" if ordinary else "inconclusive"


def _noise_is_known(change: Change) -> bool:
    return not change.design.paired or _by_buckets(change)


def _by_buckets(change: Change) -> bool:
    return min((len(starts) for starts in change.design.buckets), default=0) >= MIN_BUCKETS


def breadth_of(first: Level, rest: Part) -> tuple[int, int]:
    """How many sizeable segments moved the way the rest did, and how many there are."""
    change, design = first.change, first.change.design
    size = TOTAL if design.total else WEIGHT
    sizeable = first.allowed & (
        np.abs(divide(first.moments[size, 0], first.whole[size, 0])) >= 0.02
    )
    before, after = design.value(first.moments)
    if design.accrues:
        before = before * len(design.buckets[1]) / len(design.buckets[0])
    way = rest.number("contribution") if rest.has("contribution") else change.size
    if design.accrues and rest.has("current_per_bucket"):
        way = rest.number("current_per_bucket") - rest.number("baseline_per_bucket")
    return int(np.sum(sizeable & ((after - before) * way > 0))), max(int(sizeable.sum()), 1)


def of_rest(
    change: Change,
    parts: list[Part],
    rest: Part,
    outcome: Outcome,
    breadth: tuple[int, int] | None,
    broad: bool,
) -> Finding:
    causes = [part for part in parts if part.is_cause]
    step, kinds = change.context.step, {part.kind for part in causes}
    noise = (
        say("change.noise.buckets", units=change.unit(True))
        if _by_buckets(change)
        else say("change.noise.segments" if change.design.paired else "change.noise.rows")
    )
    uneven = "days" in kinds or any(part.kind == "calendar" for part in parts)
    narrowed = _narrowed(parts)
    prose: list[Sentence] = []
    if broad and not causes and breadth:
        summary = say(
            "change.broad" + (".narrowed" if narrowed else ""),
            moved=breadth[0],
            count=breadth[1],
            noun=change.noun,
            cites=step.id,
        )
        exceptions = tuple(part.label for part in parts if _was_spared(part))
        prose += [say("change.broad.except", segments=exceptions)] if exceptions else []
        prose += rest.timing()
    elif broad:
        summary = rest.told("change.broad.rest")
        prose += [] if "segment" in kinds else rest.timing()
    elif not causes and (partial := partial_steps(change)):
        summary = say("change.rest.partial", steps=partial, cites=step.id)
    elif not causes and narrowed:
        quiet = _outcome_in_searched_rows(change, rest) == "nothing_unusual"
        summary = say("change.rest.narrowed" + (".quiet" if quiet else ""), cites=step.id)
    elif not causes:
        edge = rest.has("p_value") and rest.number("p_value") < 0.05 and _noise_is_known(change)
        key: str = "edge" if edge and not _still(change, rest) else outcome
        if outcome == "inconclusive":
            key = "unlocated" if rest.is_cause else "unknown"
            key = key if change.context.earlier("cells") else "unsearched"
            key = key if change.comparison.dimensions else "undivided"
        elif not _noise_is_known(change):
            key = (
                "common"
                if history.precedent(change, change.context.earlier("history"))
                else "ordinary"
            )
        elif key == "nothing_unusual" and _is_a_record(change):
            key = "record"
        summary = say(f"change.rest.{key}", noise=noise, cites=step.id)
    else:
        summary = (
            _without(rest, causes)
            if uneven and rest.has("baseline")
            else _remainder(rest, noise, kinds)
        )
    told = rest.has("baseline") or not causes
    return Finding(
        "cause" if broad else "observation",
        "fact",
        {"change": "broad"} if broad else {"change": "rest"},
        "broad change" if broad else "everything else" if causes else "no cause found",
        summary,
        (step.id,),
        *_amounts(rest, causes),
        prose=(summary, *prose) if told else (),
        position=7,
        rows=change.rows(*rest.outside(causes)),
    )


def _was_spared(part: Part) -> bool:
    """A large segment can move less than a small rest, and still as much as the whole."""
    if part.kind != "exception":
        return False
    before, after = part.number("baseline"), part.number("current")
    scale = divide(before, part.change.levels[0]) if part.change.design.total else 1
    return bool(divide(after - before, part.change.size * scale) < SPARED)


def _is_a_record(change: Change) -> bool:
    found = history.precedent(change, change.context.earlier("history"))
    return found is not None and not found.as_large


def _amounts(rest: Part, causes: list[Part]) -> tuple[float | None, float | None, float | None]:
    """A total's two sides over like days, so that they differ by the contribution."""
    before, after, contribution = rest.amounts()
    if before is None or after is None or not rest.change.design.accrues:
        return before, after, contribution
    for cause in causes:
        if cause.kind == "calendar":
            before += cause.number("contribution")
        elif cause.kind == "days" and cause.row["period"] == "current":
            before -= cause.number("baseline")
        elif cause.kind == "days":
            after -= cause.number("current")
    return before, after, contribution


def _still(change: Change, rest: Part) -> bool:
    """The daily rate moved, but against the calendar, so that the total did not."""
    return change.design.accrues and rest.number("p_value") < 0.01


def _without(part: Part, causes: list[Part]) -> Sentence:
    """The two periods side by side once particular days and their lengths are set aside."""
    change = part.change
    which = "days" if any(cause.kind == "days" for cause in causes) else "calendar"
    if any(cause.kind == "segment" for cause in causes):
        which = "rest"
    words: dict[str, Argument] = {
        "baseline": change.names["baseline"],
        "unit": change.unit(),
        "units": change.unit(True),
    }
    opening = say(f"change.without.{which}", **words)
    style: Style
    if change.measure.binary and change.design.total and not change.design.paired:
        key, column, style = "rate", "{}_average", "percent"
    elif change.design.total:
        key, column, style = "daily", "{}_per_bucket", "number"
    else:
        key, column, style = "level", "{}", part.style
    before, after = (part.cite(column.format(side), style) for side in change.names)
    return say(f"change.without.{key}", opening=opening, before=before, after=after, **words)


def _remainder(part: Part, noise: Sentence, kinds: set[str]) -> Sentence:
    if not part.has("baseline"):
        return part.told("change.rest.none")
    if "mix" in kinds:
        return part.told("change.rest.mix")
    quiet = not part.number("p_value") < 0.05
    key = "change.rest.quiet" if quiet else "change.rest.moved"
    return part.told(
        part.change.wording(key) if "segment" in kinds else f"{key}.mended", noise=noise
    )
