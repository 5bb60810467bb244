"""One request to a chat model, with fallbacks for what its endpoint turns out to refuse."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import Event, Thread
from typing import TYPE_CHECKING, Any

from agentgraph_lab.errors import Cancelled, InputError, ModelError
from agentgraph_lab.llm import failures
from agentgraph_lab.llm.settings import ModelSettings, endpoint_of, load_model_settings
from agentgraph_lab.llm.tokens import count_tokens

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

RETRIES = 2
LONGEST_PAUSE = 30


@dataclass(frozen=True)
class Request:
    """`schema` is the JSON Schema of the reply. `watch` is given the reply so far as it grows."""

    system: str
    user: str
    schema: dict[str, Any]
    deep: bool = False
    watch: Callable[[str], None] | None = None


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool
    input_tokens: int
    output_tokens: int


@dataclass
class Manners:
    """What an endpoint accepts, as far as is known. Each refusal takes one thing away."""

    formats: list[str] = field(default_factory=lambda: ["json_schema", "json_object"])
    effort: bool = True
    streams: bool = True
    thinks: bool = True


# By URL and model, so that a refusal costs one request in a process and not one in each call.
_manners: dict[tuple[str, str], Manners] = {}


class Model:
    """`chat` is a LangChain chat model of the user's, which is asked in plain text.

    `wanted` is what the user passed as `model`.
    """

    def __init__(
        self, settings: ModelSettings, chat: BaseChatModel | None = None, wanted: object = None
    ) -> None:
        self.settings, self._given, self._wanted = settings, chat, wanted

    def again(self) -> Model | None:
        """As the settings stand now, since a key may have been mended or privacy tightened."""
        model = choose_model(self._wanted)
        return model and model.no_looser_than(self.settings)

    def no_looser_than(self, earlier: ModelSettings) -> Model:
        now = self.settings
        sharing = earlier.sharing if earlier.sharing == "schema" else now.sharing
        private = earlier.private | now.private
        settings = replace(now, sharing=sharing, private=private, without=earlier.without)
        return Model(settings, self._given, self._wanted)

    @property
    def label(self) -> str:
        """The model, and where prompts go."""
        if self._given is None:
            return f"{self.settings.name} at {endpoint_of(self.settings.base_url)}"
        client = getattr(self._given, "root_client", self._given)
        endpoint = endpoint_of(str(getattr(client, "base_url", "")))
        place = f"at {endpoint}" if endpoint else f"through {type(self._given).__name__}"
        return f"{self.settings.name} {place}"

    def complete(self, request: Request, cancel: Event) -> Completion:
        """Raises `ModelError`, which names the cause, or `Cancelled`."""
        known = _manners.setdefault((self.settings.base_url, self.settings.name), Manners())
        manners = Manners([], False) if self._given else replace(known, formats=known.formats[:])
        retries = 0
        while True:
            try:
                completion = self._in_time(request, manners, cancel)
            except (Cancelled, ModelError):
                raise
            except Exception as error:
                if _give_up_something(manners, request, error):
                    continue
                pause = failures.pause_before_retry(error, retries)
                if pause is None or pause > LONGEST_PAUSE or retries == RETRIES:
                    raise ModelError(failures.explain(error, self.label, self.settings)) from None
                retries += 1
                cancel.wait(pause)
            else:
                if not self._given:
                    vars(known).update(vars(manners))
                return completion

    def _in_time(self, request: Request, manners: Manners, cancel: Event) -> Completion:
        """On a thread of its own, since a blocked socket hears no Stop."""
        chat, abandoned = self._chat, Event()
        reply: Future[Completion] = Future()
        heard = [""]

        def ask() -> None:
            try:
                reply.set_result(_ask(chat, request, manners, heard, abandoned))
            except Exception as error:
                reply.set_exception(error)

        deadline, shown = time.monotonic() + self.settings.seconds, ""
        if not cancel.is_set():
            Thread(target=ask, name="agentgraph-model", daemon=True).start()
        try:
            while not wait([reply], timeout=0.1).done:
                if cancel.is_set():
                    raise Cancelled("The run was stopped.")
                if time.monotonic() > deadline:
                    raise ModelError(failures.too_slow(self.label, self.settings))
                if request.watch and heard[0] != shown:
                    request.watch(shown := heard[0])
            return reply.result()
        finally:
            abandoned.set()

    @cached_property
    def _chat(self) -> BaseChatModel:
        if self._given:
            return self._given
        from langchain_openai import ChatOpenAI
        from pydantic import SecretStr

        return ChatOpenAI(
            model=self.settings.name,
            base_url=self.settings.base_url,
            # Local servers need no key, but the client would look for one in the environment.
            api_key=SecretStr(self.settings.api_key or "none"),
            timeout=self.settings.seconds + 1,
            max_retries=0,
            use_responses_api=False,
            stream_usage=True,
        )


def choose_model(model: object) -> Model | None:
    """`None` leaves it to the environment, and `False` means none."""
    if model is False:
        return None
    settings = load_model_settings()
    if model is None:
        return Model(settings) if settings.name else None
    if isinstance(model, str) and model.strip():
        return Model(replace(settings, name=model.strip()), None, model)
    from langchain_core.language_models import BaseChatModel

    if not isinstance(model, BaseChatModel):
        raise InputError(
            "`model` must be a model's name, a LangChain chat model, None or False, "
            f"not {type(model).__name__}."
        )
    name = getattr(model, "model_name", None) or getattr(model, "model", None) or "a chat model"
    return Model(replace(settings, name=str(name)), model, model)


def _ask(
    chat: BaseChatModel, request: Request, manners: Manners, heard: list[str], abandoned: Event
) -> Completion:
    from langsmith import tracing_context

    messages = [("system", request.system), ("user", request.user)]
    body = _body(request, manners)
    options: dict[str, Any] = {"extra_body": body} if body else {}
    message: Any = None
    # A tracing switch left in the environment must not send prompts to a second place.
    with tracing_context(enabled=False):
        if request.watch and manners.streams:
            for chunk in chat.stream(messages, **options):
                message = chunk if message is None else message + chunk
                heard[0] = str(message.text)
                if abandoned.is_set():
                    break
        else:
            message = chat.invoke(messages, **options)
    text, usage = str(message.text), message.usage_metadata or {}
    return Completion(
        text,
        message.response_metadata.get("finish_reason") == "length",
        usage.get("input_tokens") or count_tokens(request.system + request.user),
        usage.get("output_tokens") or count_tokens(text),
    )


def _body(request: Request, manners: Manners) -> dict[str, Any]:
    """As extra fields, because the client would otherwise insist on parsing the reply itself."""
    body: dict[str, Any] = {}
    if manners.formats:
        body["response_format"] = {"type": manners.formats[0]}
        if manners.formats[0] == "json_schema":
            body["response_format"]["json_schema"] = {"name": "reply", "schema": request.schema}
    if request.deep and manners.effort:
        body["reasoning_effort"] = "high"
    if not manners.thinks:
        body["enable_thinking"] = False
    return body


def _give_up_something(manners: Manners, request: Request, error: Exception) -> bool:
    """Drop the option that the error names, or else the next that is in use."""
    text, status = str(error).lower(), failures.status_of(error)
    streaming = bool(request.watch) and manners.streams
    if status is None and streaming and not failures.is_unreachable(error):
        manners.streams = False
        return True
    if status not in (400, 422, 501) and not (status == 500 and "response_format" in text):
        return False
    if failures.is_too_long(error):
        return False
    effort = request.deep and manners.effort
    if "enable_thinking" in text and manners.thinks:
        manners.thinks = False
    elif effort and ("reasoning" in text or "think" in text or not manners.formats):
        manners.effort = False
    elif streaming and ("stream" in text or not manners.formats):
        manners.streams = False
    elif manners.formats:
        del manners.formats[0]
    else:
        return False
    return True
