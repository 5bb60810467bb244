"""What Spark's exceptions mean, in one line each."""

import logging
import re
import threading

from agentgraph_lab.errors import AgentGraphError, ConnectionLost, DataError, QueryError

THREAD = "agentgraph-spark"

_LOST = re.compile(r"INVALID_HANDLE\.|INVALID_CURSOR\.|NO_ACTIVE_SESSION|RETRIES_EXCEEDED")
_STOPPED = re.compile(
    r"stopped SparkContext|SparkContext (was|has been) shut ?down|closed channel|Channel closed"
)
_POSITION = re.compile(r"\s*SQLSTATE: \w+.*|; line \d+ pos \d+;?$")
_LONGEST = 600


def failure(error: Exception, title: str) -> AgentGraphError:
    """The plan and the JVM's stack, which follow the first line, are left out."""
    if isinstance(error, AgentGraphError):
        return error
    status = _status(error)
    if status in ("UNAUTHENTICATED", "PERMISSION_DENIED"):
        return DataError(
            f"{title} refused the token. End the URL with ;token=TOKEN, or set SPARK_REMOTE to "
            "such a URL."
        )
    if status == "UNIMPLEMENTED":
        return DataError(f"{title} is not a Spark Connect server of version 4. Check the port.")
    text = _first_line(error)
    if _LOST.match(text.lstrip("[")) or _STOPPED.search(text):
        return session_ended(title)
    is_cut_off = isinstance(error, ConnectionError) or type(error).__name__ == "Py4JNetworkError"
    if is_cut_off or status in ("UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED"):
        return silent(title, "the connection was lost")
    if "UNSUPPORTED_DATA_TYPE_FOR_ARROW" in text:
        text += " Cast that column to STRING."
    return QueryError(_POSITION.sub("", text)[:_LONGEST])


def silent(title: str, cause: str) -> ConnectionLost:
    return ConnectionLost(f"{title} does not answer ({cause}). Check that it is running.")


def session_ended(title: str) -> ConnectionLost:
    return ConnectionLost(
        f"{title} has ended the session. Start a new one, and pass the data again."
    )


def _status(error: Exception) -> str:
    code = getattr(error, "getGrpcStatusCode", None)
    if code and code().name != "UNKNOWN":
        return str(code().name)
    # Before version 4.1 the status is only in the text.
    found = re.search(r"status = StatusCode\.(\w+)", str(error)[:200])
    return found[1] if found else ""


def _first_line(error: Exception) -> str:
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    if lines and lines[0].startswith("An error occurred while calling"):
        # Py4J names its own call first, and the JVM's deepest cause last.
        lines = [line for line in lines if line.startswith((": ", "Caused by: "))][::-1] or lines
        return re.sub(r"^(Caused by)?: ([\w.$]+: )?", "", lines[0])
    if said := re.search(r'^\s*details = "(.*?)"?$', str(error)[:2000], re.MULTILINE):
        return said[1]
    if lines and "thrown from the Python worker" in lines[0]:
        raised = [line for line in lines if re.match(r"[\w.]+(Error|Exception): ", line)]
        return f"A Python function failed on the cluster. {raised[0] if raised else ''}".strip()
    return lines[0] if lines else type(error).__name__


def _is_not_ours(_: logging.LogRecord) -> bool:
    return threading.current_thread().name != THREAD


def keep_logs_quiet() -> None:
    """PySpark prints pages of JSON for each failed query. The user's own queries still do."""
    from pyspark.logger import PySparkLogger

    for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        PySparkLogger.getLogger(name).addFilter(_is_not_ours)
