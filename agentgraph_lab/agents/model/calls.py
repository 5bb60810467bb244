"""Consulting the model: each reply is recorded, so that no question is put to it twice."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import msgspec

from agentgraph_lab.agents.model.privacy import privacy
from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain.step import digest
from agentgraph_lab.errors import ModelError
from agentgraph_lab.llm.budget import Budget
from agentgraph_lab.llm.client import Completion, Model, Request
from agentgraph_lab.llm.replies import Unreadable, json_schema, read_reply, reasoning_so_far
from agentgraph_lab.llm.shapes import Shape
from agentgraph_lab.llm.tokens import count_tokens

S = TypeVar("S", bound=Shape)
# The instructions, and the user's message.
Prompt = tuple[str, str]
TRIES = 2


def consult(
    run: Run,
    about: list[Any],
    prompt: Callable[[], Prompt],
    shape: type[S],
    check: Callable[[S], object] = lambda reply: None,
) -> S:
    """`about` starts with the purpose, and names all that the reply depends on within this run.

    Within a run a reply is found by that, so stored runs outlive changes to the prompts. Another
    run's reply is found by its whole request. `check` raises `Unreadable` to have it done again.
    """
    key = digest(about)
    for event in run.journal.select("model_reply"):
        if event["key"] == key:
            return msgspec.convert(event["reply"], shape)
    if run.model is None:
        raise ModelError("No model is configured here. Set LLM_MODEL, or pass `model`.")
    if run.now.model.error:
        raise ModelError(run.now.model.error)
    request = Request(*prompt(), json_schema(shape), run.deep)
    asked = digest(run.model.label, request.system, request.user, run.deep)
    text, reply = run.remembered.get(asked, ""), None
    if run.source.is_server:
        # On a busy server steps run again after each approval, mostly with the same results.
        same = (e["text"] for e in run.journal.select("model_reply") if e["request"] == asked)
        text = next(same, text)
    with suppress(Unreadable):
        reply = _understood(run, Completion(text, False, 0, 0), shape, check)
    reused = reply is not None
    try:
        if reply is None:
            text, reply = _ask_until_readable(run, run.model, about[0], request, shape, check)
    except ModelError as error:
        run.now.model.error = str(error)
        raise
    details = {"key": key, "request": asked, "text": text, "reused": reused}
    run.journal.record("model_reply", reply=msgspec.to_builtins(reply), **details)
    return reply


def _understood(
    run: Run, completion: Completion, shape: type[S], check: Callable[[S], object]
) -> S:
    reply = privacy(run).veil.lifted(read_reply(completion.text, shape, completion.cut_off))
    check(reply)
    return reply


def _ask_until_readable(
    run: Run,
    model: Model,
    purpose: str,
    request: Request,
    shape: type[S],
    check: Callable[[S], object],
) -> tuple[str, S]:
    sent = request
    for _ in range(TRIES):
        completion = _send(run, model, purpose, sent)
        try:
            return completion.text, _understood(run, completion, shape, check)
        except Unreadable as error:
            problem = privacy(run).error(str(error), completion.text + request.system)
            again = (
                f"\n\n## Your last reply could not be used\n{problem} Reply with the JSON again."
            )
            sent = replace(request, user=request.user + again)
    raise ModelError(f"{model.label} gave no usable reply in {TRIES} tries.")


def _send(run: Run, model: Model, purpose: str, request: Request) -> Completion:
    calls, tokens = usage(run)
    Budget(model.settings, run.deep).require(
        calls, tokens + count_tokens(request.system + request.user)
    )

    def show(text: str) -> None:
        run.now.model.thinking = reasoning_so_far(text)
        run.changed()

    event: dict[str, Any] = {"purpose": purpose, "model": model.label, "reply": None}
    event |= {"system": request.system, "user": request.user, "input_tokens": 0, "output_tokens": 0}
    began = time.perf_counter()
    show("")
    try:
        completion = model.complete(
            replace(request, watch=show if run.watched else None), run.cancel
        )
        event |= {"reply": completion.text, "input_tokens": completion.input_tokens}
        event |= {"output_tokens": completion.output_tokens}
        return completion
    finally:
        # What was sent is on record even if nothing came back.
        run.journal.record("prompt", seconds=round(time.perf_counter() - began, 3), **event)
        run.now.model.thinking = None


def usage(run: Run) -> tuple[int, int]:
    """The calls made, and the tokens that they took."""
    sent = run.journal.select("prompt")
    return len(sent), sum(event["input_tokens"] + event["output_tokens"] for event in sent)
