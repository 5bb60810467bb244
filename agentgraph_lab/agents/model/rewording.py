"""The model rewords a pattern's answer. It moves figures and names about, and can change none."""

from contextlib import suppress

from agentgraph_lab.agents.model.calls import Prompt, consult
from agentgraph_lab.agents.model.privacy import privacy
from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import caveat, say
from agentgraph_lab.errors import ModelError
from agentgraph_lab.llm.prompts import instructions, sections
from agentgraph_lab.llm.shapes import Rewording
from agentgraph_lab.report.slots import Slotted, slotted


def reword(run: Run) -> None:
    now = run.now
    own = [sentence for sentence in now.answer if sentence.wording is None]
    composed = any(step.lead.by_model for step in now.chain)
    if composed or not own or not run.consults_model or not run.uses("evaluator"):
        return
    templates = [slotted(sentence) for sentence in now.answer]
    about = ["reword", [(template.text, template.shown()) for template in templates]]
    with suppress(ModelError):
        reply = consult(run, about, lambda: _prompt(run, templates), Rewording)
        texts = reply.sentences if len(reply.sentences) == len(templates) else [""] * len(templates)
        worded = [t.refilled(text, run.question) for t, text in zip(templates, texts, strict=True)]
        now.answer = [new or old for new, old in zip(worded, now.answer, strict=True)]
        if kept := worded.count(None):
            now.findings.append(caveat("wording checked", say("model.kept", count=kept)))


def _prompt(run: Run, templates: list[Slotted]) -> Prompt:
    rules = privacy(run)
    is_open = rules.samples and all(rules.is_open(step) for step in run.now.chain)
    lines = []
    for number, template in enumerate(templates, start=1):
        lines.append(f"{number}. {template.text}")
        if is_open:
            legend = "; ".join(f"{{{slot}}} = {text}" for slot, text in template.shown().items())
            lines.append(f"   {rules.written(legend)}".rstrip())
    answer = "\n".join(filter(None, lines))
    return instructions("reword"), sections({"Question": run.question, "Sentences": answer})
