"""Whether a question is one for a graph algorithm."""

from agentgraph_lab.knowledge.questions.common import params_before
from agentgraph_lab.knowledge.questions.graph.nodes import singular
from agentgraph_lab.knowledge.questions.graph.parameters import DEFAULTS, understand
from agentgraph_lab.knowledge.questions.graph.wording import (
    Wording,
    along_a_type,
    following,
    wording_of,
)
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.sources.names import words


def claim(asked: Asked) -> float:
    if "algorithm" in asked.params and asked.graph:
        return 1
    if (said := wording_asked(asked)) is None:
        return 0.96 if _follows(asked) else 0
    tables = asked.schema.values()
    names = {singular(word) for t in tables for n in (t.name, *t.columns) for word in words(n)}
    # "Communities", "PageRank" and "connections" may be columns.
    if singular(said.cue.removeprefix("most ")) in names:
        return 0
    if not said.is_plain:
        return 0.97 if asked.graph else 0.6
    # "The routes from A to B" may begin any question, so the graph must know every word.
    if (graph := asked.graph) is None:
        return 0
    found = understand(asked, graph, said, DEFAULTS[said.algorithm])
    return 0.96 if found.is_known and not found.strange else 0


def wording_asked(asked: Asked) -> Wording | None:
    question = asked.typed or asked.question
    if (said := wording_of(question)) or asked.has_tables or not asked.graph:
        return said
    return along_a_type(question, asked.graph.model.types)


def _follows(asked: Asked) -> bool:
    """Whether all its words are changes to the graph question before it."""
    algorithm = params_before(asked, "graph").get("algorithm")
    if not algorithm or (graph := asked.graph) is None:
        return False
    if (said := following(asked.typed or asked.question, algorithm)) is None:
        return False
    found = understand(asked, graph, said, DEFAULTS[said.algorithm])
    return bool(found.params) and found.is_known and not found.strange
