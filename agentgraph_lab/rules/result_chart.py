"""A chart of any result, from a few validated choices and no code."""

import pandas as pd

from agentgraph_lab.chain import Chart, Step, say
from agentgraph_lab.chain.sentence import Argument
from agentgraph_lab.knowledge.cell_labels import is_label, label_text

MOST_BARS, MOST_POINTS = 15, 400


def result_chart(step: Step, kind: str = "", x: str = "", y: str = "") -> Chart | None:
    """`kind` is "bar", "line" or "change". `None` if the result cannot be drawn so.

    With no choices, its first amounts are drawn by its first labels, if those tell rows apart.
    """
    frame = step.frame
    if frame is None or len(frame) < 2 or frame.columns.has_duplicates:
        return None
    labels = [name for name in frame if any(is_label(str(name), v) for v in frame[name].head(50))]
    amounts = [n for n in frame.select_dtypes("number") if n not in labels and n != x]
    if not x and labels and amounts:
        x, y = str(labels[0]), str(amounts[0])
    if x not in frame or y not in amounts or frame[x].astype(str).duplicated().any():
        return None
    told = "pattern.chart"
    words: dict[str, Argument] = {"title": step.lead.title, "column": y.replace("_", " ")}
    times = _times(frame[x])
    if kind in ("", "line") and times is not None:
        points = frame.assign(**{x: times}).sort_values(x)
        if len(points) > MOST_POINTS:
            return None
        moments = tuple(moment.isoformat() for moment in points[x])
        return Chart("series", say(told, **words), moments, _amounts(points[y]), prominence=1)
    if kind not in ("", "bar", "line", "change"):
        return None
    if len(frame) > MOST_BARS:
        frame, told = frame.head(MOST_BARS), "pattern.chart.first"
    names = tuple(say("pattern.missing") if pd.isna(v) else label_text(v)[:80] for v in frame[x])
    title, drawn = say(told, count=MOST_BARS, **words), _amounts(frame[y])
    return Chart("bars" if kind == "change" else "levels", title, names, drawn, prominence=1)


def _times(values: "pd.Series[str]") -> "pd.Series[pd.Timestamp] | None":
    texts = values.astype(str)
    if values.isna().any() or not texts.str.fullmatch(r"\d{4}-\d\d(-\d\d([ T][\d:.]+)?)?").all():
        return None
    times = pd.to_datetime(texts, format="ISO8601", errors="coerce")
    return None if times.isna().any() else times


def _amounts(values: "pd.Series[float]") -> tuple[float | None, ...]:
    return tuple(None if pd.isna(value) else float(value) for value in values)
