"""What of a run a model may be told. All text that could hold a value passes through here."""

from typing import cast

from sqlglot import exp

from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Step
from agentgraph_lab.knowledge.briefing.secrecy import Secrecy
from agentgraph_lab.knowledge.queries.query_edits import parse_any, tables_read
from agentgraph_lab.llm.veil import bare_error

# Ways to read a column without naming it.
_WHOLESALE = (exp.Columns, exp.Pivot, exp.Summarize, exp.Describe, exp.PositionalColumn)


class Privacy(Secrecy):
    def __init__(self, run: Run) -> None:
        super().__init__(run.schema, run.model_settings)
        self.run = run

    def query(self, step: Step, text: str | None = None) -> str:
        text = step.query or "" if text is None else text
        if step.lead.by_model and not step.edited:
            # What was mended without the model holds the workspace's words or the data's values.
            if added := [attempt for attempt in step.repair_log if not attempt.by_model]:
                return self.written(text) or self.written(added[0].query)
            return self.veil.hide(text)
        return self.written(text) if self.is_open(step) else ""

    def is_open(self, step: Step) -> bool:
        """Whether its result may be shown: nothing that it rests on can hold a private value."""
        chain = self.run.now.chain
        read = [earlier for name in tables_read(step.query or "") if (earlier := chain.find(name))]
        behind = [step, *read, *(s for one in (step, *read) for s in chain.ancestors(one).values())]
        return self.samples and not any(self._may_read_private(one) for one in behind)

    def error(self, text: str, known: str = "", is_open: bool | None = None) -> str:
        """`known` is text that the model has seen or written, whose words give nothing away."""
        if self.samples and not self.private if is_open is None else is_open:
            return " ".join(line for line in text.splitlines() if not self.names_private(line))
        names = [
            name for table in self.run.schema.values() for name in (table.name, *table.columns)
        ]
        return bare_error(text, " ".join([known, *(n for n in names if not self.names_private(n))]))

    def _may_read_private(self, step: Step) -> bool:
        if not self.private:
            return False
        query = step.query or ""
        if query and not self.run.query_language.names_what_it_reads:
            return True
        if self.names_private(f"{query} {step.params}"):
            return True
        tables = {name.lower(): table for name, table in self.run.schema.items()}
        inherited = self.run.evidence().keys() - {
            n for s in self.run.now.chain for n in (s.name, s.id)
        }
        read = tables_read(query)
        holders = [
            n for n in read if n in tables and self.names_private(" ".join(tables[n].columns))
        ]
        return bool(holders and _reads_unnamed(query)) or not inherited.isdisjoint(read)


def _reads_unnamed(query: str) -> bool:
    """By a star, by using a table as a value, or by renaming its columns by their position."""
    if (tree := parse_any(query)) is None:
        return True
    stars = [star for star in tree.find_all(exp.Star) if not isinstance(star.parent, exp.Count)]
    if stars or tree.find(*_WHOLESALE):
        return True
    tables = list(tree.find_all(exp.Table))
    names = {name.lower() for table in tables for name in (table.name, table.alias)}
    columns = {column.name.lower() for column in tree.find_all(exp.Column) if not column.table}
    return bool(names & columns) or any(table.alias_column_names for table in tables)


def privacy(run: Run) -> Privacy:
    """One for each pass, since its tokens must mean the same from request to reply."""
    if "privacy" not in run.now.memo:
        run.now.memo["privacy"] = Privacy(run)
    return cast(Privacy, run.now.memo["privacy"])
