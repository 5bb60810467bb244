"""Where set-up's proposals come from."""

from collections.abc import Iterable

from agentgraph_lab.knowledge.domain import CausalEdge, Example, Metric, TableMeaning
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.knowledge.setup.edges import likely_edges
from agentgraph_lab.knowledge.setup.examples import covering_examples
from agentgraph_lab.knowledge.setup.meanings import meaning_of
from agentgraph_lab.knowledge.setup.metrics import metrics_of
from agentgraph_lab.knowledge.setup.survey import Survey


class Proposer:
    """Proposes from names and profile. `ModelProposer` adds to that.

    Nothing that it gives is trusted: the stages check names, run SQL, and unconfirm edges.
    """

    # A change of name makes set-up go through its stages again.
    name = "names and profile"

    def remarks(self) -> list[str]:
        """What a person should know of how the proposals came about."""
        return []

    def meaning(self, table: Table, survey: Survey) -> TableMeaning:
        """Only descriptions and synonyms are taken."""
        return meaning_of(table, survey)

    def metrics(self, table: Table, survey: Survey) -> dict[str, Metric]:
        return metrics_of(table, survey)

    def edges(self, survey: Survey) -> Iterable[CausalEdge]:
        return likely_edges(survey)

    def examples(self, survey: Survey) -> Iterable[Example]:
        return covering_examples(survey)
