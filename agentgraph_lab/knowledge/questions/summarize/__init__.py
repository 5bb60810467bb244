"""Plain questions: how many, how much, which is highest, which rows, and what stands out."""

from agentgraph_lab.chain import Goal, Question
from agentgraph_lab.knowledge.questions.summarize import overrides
from agentgraph_lab.knowledge.questions.summarize.cues import claim
from agentgraph_lab.knowledge.questions.summarize.draft import SummaryDraft
from agentgraph_lab.knowledge.questions.summarize.home import at_home, with_whole_metric
from agentgraph_lab.knowledge.reading.asked import Asked, Reader
from agentgraph_lab.knowledge.reading.draft import begin


def read(asked: Asked) -> Goal | Question:
    overrides.check(asked.params)
    reading = begin(at_home(with_whole_metric(asked)))
    if isinstance(reading, Question):
        return reading
    draft = SummaryDraft(reading, asked)
    draft.fill()
    return draft.goal()


READERS = {"summarize": Reader(claim, read)}
