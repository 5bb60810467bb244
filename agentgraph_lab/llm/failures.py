"""What a failed request means, in words that say who must act and hold no secret."""

import re
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from agentgraph_lab.llm.settings import ModelSettings

LONGEST_DETAIL = 300
REMEDIES = {
    401: "did not accept the key. Check LLM_API_KEY",
    402: "wants payment. Check the account's balance",
    403: "refused access. Check LLM_API_KEY, and that it may use this model",
    404: "was not found. Check LLM_MODEL, and LLM_BASE_URL, which usually ends in /v1",
    429: "is over its rate limit or quota. Try again later",
}


def status_of(error: Exception) -> int | None:
    status = getattr(error, "status_code", None)
    return status if isinstance(status, int) else None


def is_unreachable(error: Exception) -> bool:
    return any("Connect" in kind.__name__ for kind in type(error).__mro__)


def is_too_long(error: Exception) -> bool:
    return bool(re.search(r"context.(length|window|size)|too many tokens", str(error), re.I))


def pause_before_retry(error: Exception, retries: int) -> float | None:
    """In seconds, or `None` if another try cannot help."""
    status = status_of(error)
    if status not in (408, 429, 500, 502, 503, 504, 529):
        return 0 if is_unreachable(error) and not retries else None
    with suppress(AttributeError, KeyError, ValueError):
        return max(float(error.response.headers["retry-after"]), 0)  # type: ignore[attr-defined]
    return 0.5 * (retries + 1)


def too_slow(label: str, settings: ModelSettings) -> str:
    return f"{label} gave no answer within {settings.seconds} s. Raise LLM_SECONDS to wait longer."


def explain(error: Exception, label: str, settings: ModelSettings) -> str:
    status = status_of(error)
    if is_unreachable(error):
        return f"{label} cannot be reached. Check LLM_BASE_URL, and that the server is running."
    if status == 401:
        # Some servers quote a part of the key.
        return f"{label} {REMEDIES[status]} (HTTP 401)."
    remedy = REMEDIES.get(status or 0, "failed")
    if is_too_long(error):
        remedy = "cannot take so long a prompt. Set LLM_CONTEXT to the size of its window"
    body = getattr(error, "body", None)
    detail = str(body.get("message", body)) if isinstance(body, dict) else str(error)
    detail = " ".join(_without_secrets(detail, settings).split())[:LONGEST_DETAIL]
    cause = f"HTTP {status}" if status else type(error).__name__
    return f"{label} {remedy} ({cause}: {detail.removesuffix('.')})."


def _without_secrets(text: str, settings: ModelSettings) -> str:
    url = urlsplit(settings.base_url)
    password = url.password or ""
    for secret in filter(None, (settings.api_key, password, unquote(password), url.query)):
        text = text.replace(secret, "***")
    return re.sub(r"(?i)\b(sk-|bearer\s+)[\w*.-]+|(?<=://)[^/\s@]+(?=@)", "***", text)
