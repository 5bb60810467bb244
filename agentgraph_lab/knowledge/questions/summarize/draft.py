"""Puts a summary's goal together from its shape, its metric, its filters and its period."""

from typing import Any

from sqlglot import exp

from agentgraph_lab.chain import say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.measuring.summary import group_of
from agentgraph_lab.knowledge.questions.summarize import (
    doubts,
    groups,
    measures,
    nouns,
    overrides,
    phrasing,
    thresholds,
)
from agentgraph_lab.knowledge.questions.summarize.shape import read_shape
from agentgraph_lab.knowledge.reading import axes, grades, honoured, labels, names, trees
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.aggregates import Metric
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.context import MOST_CHOICES, Reading
from agentgraph_lab.knowledge.reading.dimensions import given_dimension
from agentgraph_lab.knowledge.reading.draft import Draft
from agentgraph_lab.knowledge.reading.parsing import ask_about_leftovers
from agentgraph_lab.knowledge.reading.spans import Span, is_finer
from agentgraph_lab.knowledge.reading.timeframe import within
from agentgraph_lab.knowledge.reading.words import singular, use
from agentgraph_lab.sources.render import to_sql

_BY_TIME = ("latest", "newest", "recent", "last", "earliest", "oldest", "first")
_PAST = ("was", "were", "had", "did", "been", "ever", "overall")


class SummaryDraft(Draft):
    daily_hours = True

    def __init__(self, reading: Reading, asked: Asked) -> None:
        previous = asked.previous.params if asked.previous else {}
        nouns.tag_nouns(reading)
        measures.apply_counters(reading)
        phrasing.rewrite(reading)
        thresholds.refuse_future(reading)
        with reading.muted("dimensions" in asked.params):
            cuts = "dimensions" in previous and reading.words.has(("top", "bottom"))
            self.shape = read_shape(reading, follows_ranking="order" in previous or cuts)
        grouped = self.shape.subject or self.shape.splits or "dimensions" in previous
        self.having = thresholds.take_having(reading) if grouped else None
        thresholds.refuse_counted_groups(reading)
        nouns.read_exact_figures(reading)
        self.others = thresholds.take_others(reading)
        measures.read_sales(reading)
        measures.read_goods(reading)
        doubts.refuse_nested(reading)
        doubts.check_verbs(reading)
        self.spoken = reading.words.free()
        super().__init__(reading, asked)

    def kept(self, key: str, read: Any = None) -> Any:
        """From `params`, else as read, else from the question that this one follows."""
        if key in self.params:
            return self.params[key]
        same = self.previous is not None and self.previous.pattern == self.asked.pattern
        return read or (self.earlier(key) if same and not self.shape.complete else None)

    @property
    def view(self) -> str:
        shape, phrase = self.shape, self.parsed.metric
        given_view = next((key for key in overrides.VIEWS if self.params.get(key)), None)
        if given_view or shape.view:
            return given_view or str(shape.view)
        measured = phrase.aggregate or phrase.rate or shape.subject or shape.splits
        earlier = (key for key in overrides.VIEWS if self.kept(key))
        return "metric" if measured else next(earlier, "metric")

    def fill(self) -> None:
        reading, parsed, view = self.reading, self.parsed, self.view
        conditions = [*parsed.conditions, *parsed.metric.states]
        if parsed.periods.baseline:
            reading.ask("periods", say("summary.two_periods"), (), "unanswerable")
        if parsed.plan:
            parsed.plan.used = False
        spans = self.fill_period()
        if view == "metric":
            self._fill_figures(spans)
        else:
            parsed.conditions[:] = sorted(conditions, key=lambda c: reading.words.index(c.terms[0]))
            reading.questions.extend(u.question for u in parsed.unknowns if u.kind == "metric")
            self._fill_rows() if view == "columns" else self._fill_columns(view)
        if not spans and (dated := doubts.happened(reading, parsed.axis)):
            parsed.conditions.append(dated)
        where = self.fill_where()
        measures.check_row_nouns(reading)
        if view not in self.params:
            ask_about_leftovers(reading, parsed, self.params)
            doubts.ask_about_rest(reading, conditions, self.spoken)
        if not reading.questions:
            self._note_limits(where, spans if "period" in self.values else [])
        self.labels["title"] = self._title()

    def _title(self) -> str:
        if "metric" not in self.labels:
            return self.reading.table.name
        return " by ".join(self.labels[k] for k in ("metric", "dimensions") if k in self.labels)

    def _fill_figures(self, spans: list[Span]) -> None:
        reading, parsed, phrase = self.reading, self.parsed, self.parsed.metric
        dimensions = self._fill_groups()
        # "Which patients were readmitted" leaves out the others, where a split gives them a 0.
        picks = self.shape.subject and not (self.shape.order or self.having or phrase.aggregate)
        measures.place_conditions(reading, parsed, bool(dimensions) and not picks)
        summed = any(phrasing.is_quantity(reading, term) for term in phrase.operands)
        things = [t.text for t in phrase.operands if not (t.rows or summed or t.meaning)]
        if "metric" not in self.params:
            self._check_bounds(dimensions, things)
            if self.shape.subject:
                measures.settle_size(reading, parsed, self.shape)
        bare_share = phrase.rate and not (phrase.states or phrase.per) and phrase.has_subject
        if bare_share := bare_share and phrase.rate not in ("rate", "ratio"):
            phrase.rate = ""
        metric = self.fill_metric()
        if metric and "metric" not in self.params:
            doubts.refuse_never(reading, parsed, metric, self.shape)
            if picks and dimensions:
                doubts.refuse_denied(reading, parsed, dimensions)
            elif counted := metric.tree.find(exp.Distinct):
                doubts.refuse_denied(reading, parsed, _counted(counted))
            ranks = [term for term in reading.words if term.key == self.shape.adjective]
            said = [t for t in self.spoken if t.key in english.AGGREGATES | english.RATES]
            self.note_sum(metric)
            honoured.check_count(reading, metric, [*ranks, *said])
        if metric and bare_share and not dimensions and "metric" not in self.params:
            self._share_of_period(metric, spans)
        if metric and not spans:
            self._take_latest_level(dimensions, spans)
        table = reading.table
        read = [to_sql(other.tree) for other in self.others]
        if also := self.kept("also", read):
            found = [
                overrides.on_groups(t, table, "also") for t in given.dimension_texts(also, table)
            ]
            label = ", ".join(labels.aggregate_in_words(tree, table) for tree in found)
            self.set("also", [to_sql(tree) for tree in found], label)
        if dimensions:
            self._fill_order()
            if text := self.kept("having", self.having and to_sql(self.having[0])):
                test = overrides.on_groups(text, table, "having")
                self.set("having", to_sql(test), _having_in_words(test, reading))

    def _take_latest_level(self, dimensions: list[trees.Tree], spans: list[Span]) -> None:
        """The stock that we have is today's, not the average of all that we ever had."""
        reading, axis = self.reading, self.parsed.axis
        level = next((note for note in reading.notes if note.key == "reading.level"), None)
        if level is None or axis is None or self.parsed.now or "period" in self.params:
            return
        timed = any(set(trees.columns_in(tree)) & set(axis.columns) for tree in dimensions)
        if timed or reading.words.has(_PAST) or is_finer(axis.grain, "day"):
            return
        spans.append(latest := Span.around(axis.last, axis.grain))
        self.set("period", latest.iso(), latest.label)
        self.set("time", axis.sql, axis.label)
        reading.notes.remove(level)
        reading.note("latest_level", column=str(level.args["column"]), period=latest.label)

    def _check_bounds(self, dimensions: list[trees.Tree], things: list[str]) -> None:
        subject = [group_of(to_sql(tree)).name for tree in dimensions if self.shape.subject]
        parsed = self.parsed
        every = [*parsed.conditions, *parsed.metric.states]
        table = self.reading.table
        # A group that has one row is its own total.
        single = any(table.columns[n].distinct == table.rows for n in subject if n in table.columns)
        if single or not (subject or things):
            return
        if found := doubts.check_bounds(self.reading, every, singular((subject or things)[0])):
            if not subject:
                thresholds.refuse_nested(self.reading, found.terms)
            test = found.test
            name = found.tree.this.name
            next(test.find_all(exp.Column)).replace(trees.total(name))
            self.having = test, Metric(trees.total(name), name)
            for held in (parsed.conditions, parsed.metric.states):
                held[:] = [condition for condition in held if condition is not found]

    def _share_of_period(self, whole: Metric, spans: list[Span]) -> None:
        """In "what share of orders were in March?" the period is the part."""
        axis, share = self.parsed.axis, None
        if axis and spans:
            share = measures.share_of(whole, within(axis, spans[0]), f"in {spans[0].label}")
        if share is None:
            self.reading.ask("share", say("summary.share_of_what"), (), "unanswerable")
            return
        self.set("metric", to_sql(share.tree), share.label)
        del self.values["period"], self.labels["period"]

    def settle_metric(self) -> Metric | None:
        phrase, shape = self.parsed.metric, self.shape
        unknown = any(u.kind == "metric" for u in self.parsed.unknowns)
        counts = phrase.aggregate is None or phrase.aggregate.kind == "count"
        follows = self.earlier("metric") and not shape.complete
        if self.params.get("metric") or phrase.has_subject or unknown or follows or not counts:
            return super().settle_metric()
        if self.having and not shape.adjective:
            return self.having[1]
        if phrase.aggregate or phrase.rate:
            return measures.rows_metric(self.reading)
        if graded := self.graded_metric():
            return graded
        if shape.subject or "dimensions" in self.values:
            return measures.implied_metric(self.reading, shape)
        return super().settle_metric()

    def _fill_groups(self) -> list[trees.Tree]:
        reading, shape, axis = self.reading, self.shape, self.parsed.axis
        with reading.muted("dimensions" in self.params):
            splits, subject = (
                [to_sql(tree) for split in part if (tree := split.on(reading, axis)) is not None]
                for part in (shape.splits, shape.subject)
            )
        splits += map(
            to_sql, [*self.parsed.dimensions, *groups.counted_apart(reading, self.parsed)]
        )
        if splits and not (subject or shape.order) and "metric" not in self.params:
            splits += map(to_sql, measures.take_categories(reading, self.parsed))
        read = list(dict.fromkeys([*splits, *subject]))
        if read and any(reading.words.scan("^(?:and )?also|as well|too")):
            read = list(dict.fromkeys([*(self.earlier("dimensions") or []), *read]))
        found = self._groups("dimensions", self.kept("dimensions", read))
        if (subject and splits and shape.limit) or "within" in self.params or not read:
            outer = [split for split in splits if split not in subject] if subject else None
            inside = self._groups("within", self.kept("within", outer))
            if not set(inside) < set(found) and inside and not reading.questions:
                raise InputError("within must name some of the dimensions, but not all.")
        return found

    def _groups(self, key: str, value: Any) -> list[trees.Tree]:
        reading, axis = self.reading, self.parsed.axis
        found = []
        for text in given.dimension_texts(value, reading.table) if value else []:
            is_unit = text in groups.UNITS and axis is not None
            tree = groups.Split(unit=text).on(reading, axis) if is_unit else None
            found.append(given_dimension(reading, text, axis) if tree is None else tree)
        if texts := [to_sql(tree) for tree in found]:
            self.set(key, texts, ", ".join(group_of(text).name for text in texts))
        if axis and any(
            not isinstance(tree, exp.Column) and axis.sql in to_sql(tree) for tree in found
        ):
            self.set("time", axis.sql, axis.label)
        return found

    def _fill_order(self) -> None:
        shape = self.shape
        if shape.adjective in ("best", "worst") and "order" not in self.params:
            shape.order = self._judged_order()
        if shape.adjective in ("oldest", "newest") and self.values.get("sort") != self._time():
            # The oldest have the earliest dates, but the highest age.
            shape.order = "highest" if shape.adjective == "oldest" else "lowest"
        order, limit = self.kept("order", shape.order), self.kept("limit", shape.limit)
        if shape.limit == 1 and not shape.subject and "limit" not in self.params:
            limit = self.kept("limit") or 1
        if limit and "columns" not in self.values:
            order = order or "highest"
        if order:
            self.set("order", order, order)
        if limit:
            self.set("limit", int(limit), str(limit))
        if order and limit and int(limit) == 1:
            self.labels["leader"] = self.labels.pop("order")
            del self.labels["limit"]

    def _time(self) -> str:
        return self.parsed.axis.sql if self.parsed.axis else ""

    def _judged_order(self) -> str:
        word = self.shape.adjective
        said = names.stems(self.labels.get("metric") or self.labels.get("sort", ""))
        bad = said & {"delay", "late", "latency", "error", "wait", "cancelled", "defect"}
        good = {"revenue", "sale", "profit", "rating", "score", "csat", "satisfaction"}
        if bad or said & good or said == {"total"}:
            return "highest" if bool(bad) == (word == "worst") else "lowest"
        ends = ["highest", "lowest"]
        return ends[self.reading.choose("order", say("summary.which_end", word=word), ends) or 0]

    def _fill_rows(self) -> None:
        reading, shape, phrase = self.reading, self.shape, self.parsed.metric
        table = reading.table
        chosen = overrides.column_names(self.kept("columns") or True, table, "columns")
        self.set("columns", chosen, ", ".join(chosen))
        sorts = shape.order and "sort" not in self.params
        if sort := self.kept("sort", self._sort_key() if sorts else None):
            name = trees.spelled(sort, table)
            tree = trees.column(name) if name else trees.parse(sort, table, "sort")
            timed = phrase.duration and to_sql(phrase.duration.value) == to_sql(tree)
            label = phrase.duration.label if timed and phrase.duration else labels.in_words(tree)
            self.set("sort", to_sql(tree), label)
        self._fill_order()
        if sort and sort == self._time():
            reading.words.take("^when")
        if "columns" in self.params:
            return
        placed = {sort, *(n for c in self.parsed.conditions for n in trees.columns_in(c.tree))}
        unplaced = [t for t in phrase.operands if not t.rows and not set(t.columns) & placed]
        counted = phrase.aggregate and phrase.aggregate.kind not in ("maximum", "minimum", "sum")
        if shape.splits or self.parsed.dimensions or phrase.per or phrase.rate or counted:
            thresholds.refuse_nested(reading, [t for t in self.spoken if t.kind != "symbol"])
        for term in unplaced:
            term.used = False

    def _sort_key(self) -> str | None:
        reading, word, phrase = self.reading, self.shape.adjective, self.parsed.metric
        if phrase.duration:
            return to_sql(phrase.duration.value)
        implied = grades.implied_columns(reading, word)
        if word in _BY_TIME and self.parsed.axis and not implied:
            return self.parsed.axis.sql
        # In a table of tips, "the biggest tip" names the column as well as the rows.
        terms = [*phrase.operands, *(t for t in reading.words if t.rows and not t.guessed)]
        if said := [term for term in terms if phrasing.is_quantity(reading, term)]:
            return reading.column(said[0], names.is_quantity).name
        if self.kept("sort"):
            return None
        if len(implied) == 1:
            reading.note("read_as", word=word, meaning=implied[0])
            return implied[0]
        options = (implied or names.quantities(reading.table))[:MOST_CHOICES]
        place = reading.choose("sort", say("summary.which_sort", word=word or "first"), options)
        return None if place is None else options[place]

    def _fill_columns(self, view: str) -> None:
        table = self.reading.table
        chosen = overrides.column_names(self.kept(view, self.shape.picked) or True, table, view)
        whole = chosen == list(table.own_columns)
        self.set(view, chosen, "all columns" if whole else ", ".join(chosen))
        use(*self.parsed.metric.operands)

    def _note_limits(self, where: trees.Tree | None, spans: list[Span]) -> None:
        reading, axis, values = self.reading, self.parsed.axis, self.values
        found = [group_of(text) for text in values.get("dimensions", [])]
        scope = [] if where is None else [where]
        if axis and "time" in values:
            scope += [within(axis, span) for span in spans]
            axes.note_rival_axes(reading, axis)
            unit = next((group.unit for group in found if group.unit), None)
            if unit != "day" and (unit or spans):
                doubts.note_edges(reading, axis, unit, spans)
        if found and "limit" in values:
            doubts.note_unranked(reading, [trees.trusted(t) for t in values["dimensions"]], scope)
            counted = values["metric"].startswith(("COUNT(", "SUM("))
            sparse = scope or any(group.unit for group in found) or len(self.asked.schema) > 1
            if values["order"] == "lowest" and counted and sparse:
                reading.notes.append(say("summary.only_present"))


def _counted(distinct: exp.Distinct) -> list[trees.Tree]:
    """The column whose values are counted, also where only some rows give one."""
    value = distinct.expressions[0]
    return [value.args["ifs"][0].args["true"] if isinstance(value, exp.Case) else value]


def _having_in_words(test: trees.Tree, reading: Reading) -> str:
    if isinstance(test, exp.Connector) or not isinstance(test, exp.Binary | exp.Between):
        return to_sql(test)
    worded = test.copy()
    worded.set("this", trees.column(labels.aggregate_in_words(test.this, reading.table)))
    return labels.in_words(worded)
