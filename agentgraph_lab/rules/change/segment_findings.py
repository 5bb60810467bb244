"""Segments and shifts in mix, in words."""

from agentgraph_lab.chain import Finding, Sentence, say
from agentgraph_lab.rules.change.parts import Part

# One of two effects is named alone when it gives this part of both.
DOMINANT = 0.75


def of_segment(part: Part, earlier: list[Part]) -> Finding:
    change, segment = part.change, part.segment
    of = (
        say("change.of.total", metric=change.metric)
        if change.design.total
        else say("change.of.rows" if change.measure.weight is None else "change.of.weight")
    )
    usual = say(
        change.wording("change.usual"),
        share=part.cite("usual_share", "share"),
        of=of,
        baseline=change.names["baseline"],
    )
    if part.kind == "mix":
        prose = _mix(part)
    elif part.is_cause:
        new = not part.number("usual_share") and not part.number("baseline_rows")
        usual = say("change.usual.new", baseline=change.names["baseline"]) if new else usual
        prose = [part.told("change.segment", segment=part.label, usual=usual, how=_how(part))]
        prose += [] if any(part.kind == "segment" for part in earlier) else part.timing()
    else:
        prose = [part.told(change.wording(f"change.segment.{part.kind}"), segment=part.label)]
    level = ("by_dimension", "pairs", "triples")[len(segment) - 1]
    return Finding(
        "cause" if part.is_cause else "candidate",
        "segment",
        change.subject(segment),
        part.label + (" (mix)" if part.kind == "mix" else ""),
        prose[0],
        (*part.steps(level, "cells"), part.step.id),
        *part.amounts(),
        prose=tuple(prose) if part.is_cause else (),
        position=_place(part),
        rows=change.rows(*change.in_segment(segment), *part.outside(earlier)),
    )


def _place(part: Part) -> float:
    """A segment that gives little of the change is told after the days or calendar that do."""
    return 3 if abs(part.number("share")) >= 0.25 or not part.has("share") else 6


def _how(part: Part) -> Sentence:
    """The segment's own figures, split into volume and value or into mix and rate."""
    change = part.change
    before, after = part.cite("baseline", part.style), part.cite("current", part.style)
    if not part.number("current_rows"):
        return say("change.how.gone", period=change.names["current"])
    if not part.number("baseline_rows") or not part.has("baseline"):
        return say("change.how.new", after=after)
    if not change.design.total:
        key = (
            "change.how.above"
            if change.measure.shape == "quantile"
            else change.wording("change.how.level")
        )
        moved = say(key, before=before, after=after)
        if not abs(part.number("mix")) > (1 - DOMINANT) * abs(part.number("rate")):
            return moved
        shares = {
            "usual": part.cite("usual_share", "share"),
            "now": part.cite("current_share", "share"),
        }
        return say(
            "change.how.and_mix",
            moved=moved,
            **shares,
            mix=part.cite("mix", change.change_style),
        )
    moved = say(change.wording("change.how.level"), before=before, after=after)
    if change.design.counted or change.design.paired or change.design.averaged:
        return moved
    volume, value = abs(part.number("volume")), abs(part.number("value"))
    which = (
        "volume"
        if volume >= DOMINANT * (volume + value)
        else "value"
        if value >= DOMINANT * (volume + value)
        else "both"
    )
    rows = say("change.pair", before=part.cite("baseline_rows"), after=part.cite("current_rows"))
    average = say(
        "change.pair", before=part.cite("baseline_average"), after=part.cite("current_average")
    )
    return say(f"change.how.{which}", moved=moved, rows=rows, average=average)


def _mix(part: Part) -> list[Sentence]:
    change = part.change
    dimension = change.comparison.dimension(next(iter(part.segment))).key
    shift = part.told(
        "change.mix",
        segment=part.label,
        usual=part.cite("usual_share", "share"),
        now=part.cite("current_share", "share"),
        others=part.cite("others_baseline", part.style),
    )
    rate = part.cite("rate", change.change_style)
    kind = "against" if part.row["against"] else "within"
    key = f"change.mix.{kind}.{'up' if rate.value >= 0 else 'down'}"
    return [shift, say(key, dimension=dimension, metric=change.metric, amount=abs(rate))]
