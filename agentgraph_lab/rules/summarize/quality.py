"""Remarks on the data itself, and the first lead of the search for what stands out."""

from collections.abc import Iterator

from agentgraph_lab.chain import Assessment, Finding, Lead, caveat, say
from agentgraph_lab.rules.summarize import columns, search, wording
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.summarize.search import space_of


def judge(context: Context) -> Assessment:
    if not context.frame["rows"].iloc[0]:
        return wording.no_rows(context)
    leads = (search.first_lead({}),)
    if names := tuple(space_of(context).texts):
        title, why = say("summary.texts.title", columns=names), say("summary.texts.why")
        texts = Lead(
            "texts", "SqlQuery", title, why, "summary_texts", "summary_texts", row_level=True
        )
        return _assessed(context, (texts,), leads)
    return _assessed(context, leads, ())


def _assessed(context: Context, leads: tuple[Lead, ...], fallback: tuple[Lead, ...]) -> Assessment:
    reason, findings = next(columns.gaps(context)), tuple(_remarks(context))
    return Assessment(reason, proximity=0.3, findings=findings, leads=leads, fallback=fallback)


def _remarks(context: Context) -> Iterator[Finding]:
    frame, step = context.frame, context.step
    if frame["missing"].any():
        yield caveat("missing values", next(columns.gaps(context)), step.id)
    for row, name in enumerate(frame["column"]):
        known = context.table.columns[name]
        filled = step.cite(row, "rows") - step.cite(row, "missing")
        repeats = filled - step.cite(row, "distinct")
        if known.role == "id" and repeats.value and not known.reach:
            yield caveat("repeated ids", say("summary.repeats", column=name, rows=repeats), step.id)
        spellings: dict[str, list[str]] = {}
        for value in known.values if known.type == "text" and known.role == "dimension" else ():
            spellings.setdefault(" ".join(str(value).casefold().split()), []).append(f"“{value}”")
        if twins := next((found for found in spellings.values() if len(found) > 1), None):
            sentence = say("summary.spellings", column=name, values=tuple(twins))
            yield caveat("spellings differ", sentence, step.id)
