"""Says whether the cause that the question put forward is on the path."""

from collections.abc import Iterator

from agentgraph_lab.chain import Finding, Sentence, say
from agentgraph_lab.knowledge.causes import upstream_of
from agentgraph_lab.rules.causal.wording import entity, label, verdict
from agentgraph_lab.rules.concluding import fact
from agentgraph_lab.steps.causal.hops import Hop
from agentgraph_lab.steps.causal.trail import Trail


def answer_on_suspect(trail: Trail, paths: list[list[Hop]]) -> Iterator[Finding]:
    context = trail.context
    if not (suspects := context.goal.params.get("suspect")):
        return
    metric = next((name for name in suspects if name in context.domain.metrics), None)
    values = [text for text in suspects if text != metric]
    name = say("causal.suspect.values", values=tuple(values))
    if metric:
        key = "causal.suspect.both" if values else "causal.suspect.metric"
        name = say(key, metric=metric.replace("_", " "), values=tuple(values))
    place, hop = _standing(trail, paths, metric, values)
    words: dict[str, str | Sentence] = {"suspect": name, "effect": label(trail.symptom)}
    if hop:
        words |= {"metric": label(hop), "verdict": verdict(hop)}
    sentence = say(f"causal.suspect.{place}", **words, cites=context.step.id)
    subject = {"suspect": suspects, "standing": place}
    yield fact(", ".join(suspects), context.step.id, sentence, subject=subject, position=0.8)


def _standing(
    trail: Trail, paths: list[list[Hop]], metric: str | None, values: list[str]
) -> tuple[str, Hop | None]:
    def fitting(hops: list[Hop]) -> Hop | None:
        return next((h for h in hops if metric in (None, h.metric) and _sits_in(h, values)), None)

    best, *others = paths
    if hop := fitting(best[:-1][:1]):
        return "root", hop
    if metric and (hop := fitting(best[1:-1])):
        return "between", hop
    if hop := fitting([h for path in others for h in (path[:-1] if metric else path[:1])]):
        return "weaker", hop
    if metric is None:
        return ("affected", hop) if (hop := fitting(best)) else ("off_path", None)
    checked = [hop for hop in trail.hops[1:] if hop.metric == metric]
    if ruled_out := [hop for hop in checked if hop.panel and hop.verdict != "abnormal"]:
        unjudged = ruled_out[0].verdict in ("no_history", "no_rows")
        return ("unjudged", None) if unjudged else ("ruled_out", ruled_out[0])
    if checked:
        return "off_path" if any(hop.move for hop in checked) else "unjudged", None
    is_upstream = metric in upstream_of(trail.context.domain, trail.symptom.metric)
    return "unreached" if is_upstream else "unlinked", None


def _sits_in(hop: Hop, values: list[str]) -> bool:
    assert hop.move is not None
    keys = [(name, text) for name, texts in entity(hop).items() for text in texts]
    return set(values) <= {text for key in keys for text in (key[1], hop.names.get(key))}
