"""A formula on metrics of several tables. Each is read and computed in its own table."""

import re
from dataclasses import replace

from sqlglot import exp

from agentgraph_lab.chain import Goal, Question, Sentence, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge import sql
from agentgraph_lab.knowledge.measuring.formulas import aggregate_of, expanded
from agentgraph_lab.knowledge.measuring.summary import Summary, group_of
from agentgraph_lab.knowledge.questions import READERS
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.draft import begin
from agentgraph_lab.knowledge.reading.names import is_quantity
from agentgraph_lab.patterns.one_query import FORMULA
from agentgraph_lab.sources.render import to_sql

# A follow-up such as "and in May?" is of no kind itself.
_FOLLOWS = 0.45
_USABLE = {"metric", "dimensions", "order", "limit", "time", "period", "where", "now"}


def formula_asked(asked: Asked) -> str | None:
    """The metric in `params`, or else the longest name of one in the question, if it is such."""
    domain = asked.domain
    if asked.pattern:
        return asked.pattern.removeprefix(FORMULA) if asked.pattern.startswith(FORMULA) else None
    # A scenario carries its change through such a formula by itself.
    if READERS["what_if"].claim(asked):
        return None
    spanning = [n for n, m in domain.metrics.items() if m.formula and not aggregate_of(domain, n)]
    if given := asked.params.get("metric"):
        return given if given in spanning else None
    said = {
        name: len(found[0])
        for name in (domain.metrics if spanning else ())
        if (found := _wording(name, asked).search(asked.question))
    }
    longest = max(said, key=said.__getitem__, default=None)
    if longest is None and asked.previous and asked.previous.pattern.startswith(FORMULA):
        name = asked.previous.pattern.removeprefix(FORMULA)
        return name if name in spanning and not _names_a_measure(asked) else None
    return longest if longest in spanning else None


def _names_a_measure(asked: Asked) -> bool:
    """A follow-up that does so leaves the formula."""
    for table in asked.schema:
        reading = begin(replace(asked, table=table))
        for term in () if isinstance(reading, Question) else reading.words:
            columns = (asked.schema[table].columns[name] for name in term.columns)
            if term.rows or (term.named and not term.values and any(map(is_quantity, columns))):
                return True
    return False


def _wording(name: str, asked: Asked) -> re.Pattern[str]:
    texts = sorted((name, *asked.domain.metrics[name].synonyms), key=len, reverse=True)
    spelt = (r"[\s_-]+".join(map(re.escape, re.split(r"[\s_-]+", text))) for text in texts)
    return re.compile(rf"(?i)`?(?<!\w)(?:{'|'.join(spelt)})s?(?!\w)`?")


def read_formula(name: str, asked: Asked) -> Goal | Question:
    if name not in asked.domain.metrics:
        raise InputError(f"There is no metric {name!r}.")
    # The question and its follow-ups, a line for each.
    question = str(asked.params.get("question") or _so_far(name, asked))
    given = {k: v for k, v in asked.params.items() if k not in ("question", "query", "metric")}
    formula, label = expanded(asked.domain, name), name.replace("_", " ")
    if isinstance(formula.unnest(), exp.Div):
        # A ratio is an average already.
        wording = _wording(name, asked).pattern.removeprefix("(?i)")
        question = re.sub(rf"(?i)\b(?:average|mean) (?={wording})", "", question)
    used = (node.name for node in formula.find_all(exp.Column, bfs=False))
    homes = {part: asked.domain.metrics[part].table or "" for part in used}
    tables = ", ".join(dict.fromkeys(homes.values()))
    limits = say("pattern.formula.limits", metric=label, tables=tables, parts=tuple(homes))
    refusal = Question("formula", limits, outcome="unanswerable")
    parts: dict[str, Goal] = {}
    for part, home in homes.items():
        if home not in asked.schema:
            text = say("pattern.formula.no_table", metric=label, table=home)
            return replace(refusal, text=text)
        # "Last month" is the same month for all, wherever their rows end.
        period = {k: v for g in parts.values() for k, v in g.params.items() if k == "period"}
        worded, count = _wording(name, asked).subn(part.replace("_", " "), question)
        params = given | period | ({} if count else {"metric": part})
        alone = replace(asked, schema={home: asked.schema[home]}, params=params)
        for turn in worded.split("\n"):
            about = replace(alone, question=turn, pattern="summarize", previous=parts.get(part))
            goal = _read_part(about, part)
            if goal is None:
                return refusal
            if isinstance(goal, Question):
                text = say("pattern.formula.doubt", limits=limits, table=home, question=goal.text)
                return replace(goal, text=text, lasting=False)
            parts[part] = goal
    units = {
        tuple(group_of(text).unit for text in goal.params.get("dimensions", ()))
        for goal in parts.values()
    }
    if len(units) > 1:
        return refusal
    first = next(iter(parts.values()))
    words = filter(None, [label, *map(first.labels.get, ("period", "where", "dimensions"))])
    labels = {"understood": " · ".join(words), "tables": tables, "formula": label}
    query = to_sql(_query(label, formula, parts, asked))
    notes = tuple(_notes(label, formula, parts, asked))
    params = {**given, "question": question, "query": query}
    return Goal(FORMULA + name, first.table, params, labels, notes=notes)


def _so_far(name: str, asked: Asked) -> str:
    question, previous = " ".join(asked.question.split()), asked.previous
    is_whole = _wording(name, asked).search(question)
    if previous and previous.pattern == FORMULA + name and not is_whole:
        return f"{previous.params['question']}\n{question}"
    return question


def _read_part(asked: Asked, part: str) -> Goal | Question | None:
    """`None` if the question asks for more than the metric's figures."""
    own = READERS["summarize"]
    floor = max(own.claim(asked), _FOLLOWS if asked.previous else 0)
    if any(other.claim(asked) > floor for other in READERS.values()):
        return None
    goal = own.read(asked)
    if isinstance(goal, Question):
        return goal
    table = asked.schema[goal.table]
    wanted = to_sql(trees.parse(table.metrics[part].sql, table, f"The metric {part}"))
    return goal if goal.params.get("metric") == wanted and goal.params.keys() <= _USABLE else None


def _query(label: str, formula: exp.Expr, parts: dict[str, Goal], asked: Asked) -> exp.Select:
    """The parts are stacked and not joined, so no row is counted twice and no group is lost."""
    summaries = {part: Summary(goal, asked.schema[goal.table]) for part, goal in parts.items()}
    first = next(iter(summaries.values()))
    keys: dict[str, exp.Expr] = {group.name: sql.column(group.name) for group in first.groups}
    stacked = []
    for part, summary in summaries.items():
        groups = {key: group.tree for key, group in zip(keys, summary.groups, strict=True)}
        own = sql.parse(summary.params["metric"])
        slots = {name: exp.cast(own if name == part else exp.null(), "DOUBLE") for name in parts}
        stacked.append(summary.rows({**groups, **slots}).group_by(*groups.values()))
    figures = {part: sql.sql("MAX($x)", x=sql.column(part)) for part in parts}
    value = formula.copy()
    for division in list(value.find_all(exp.Div)):
        division.set("expression", exp.Nullif(this=division.right, expression=sql.literal(0)))
    shown = keys | {label: value} | {part: sql.column(part) for part in parts}
    query = sql.select("_parts", shown).with_("_stacked", sql.union_all(stacked))
    query = query.with_("_parts", sql.select("_stacked", keys | figures).group_by(*keys.values()))
    if order := first.params.get("order"):
        ranking = exp.Ordered(this=sql.column(label), desc=order == "highest", nulls_first=False)
        query = query.order_by(ranking)
    if keys:
        query = query.order_by(*keys.values())
    return query.limit(first.params["limit"]) if "limit" in first.params else query


def _notes(label: str, formula: exp.Expr, parts: dict[str, Goal], asked: Asked) -> list[Sentence]:
    notes = [say("pattern.formula.note", metric=label, formula=to_sql(formula).replace('"', ""))]
    spans = {}
    for goal in parts.values():
        notes += [note for note in goal.notes if note not in notes]
        if where := goal.labels.get("where"):
            notes.append(say("pattern.formula.where", table=goal.table, where=where))
        for axis in asked.schema[goal.table].times[:1]:
            spans[goal.table] = (str(axis.first.date()), str(axis.last.date()))
    if len(set(spans.values())) > 1:
        notes += [
            say("pattern.formula.span", table=table, first=first, last=last)
            for table, (first, last) in spans.items()
        ]
    return notes
