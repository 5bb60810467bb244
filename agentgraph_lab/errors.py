"""Every error that the package raises on purpose. Each message names the cause."""


class AgentGraphError(Exception):
    """Base of all errors."""


class InputError(AgentGraphError):
    """The caller must change an argument, a parameter or an action."""


class DataError(InputError):
    """The data cannot be opened or read as it is."""


class QueryError(AgentGraphError):
    """A query or statistic failed or ran out of time."""


class QueryRefused(QueryError):
    """The read-only guard did not let a query run."""


class ConnectionLost(AgentGraphError):
    """A server stopped answering. The query is not at fault, and can be tried again."""


class ModelError(AgentGraphError):
    """A language model could not be reached, or gave no usable reply."""


class Cancelled(AgentGraphError):
    """The work was stopped on request."""


class StoreError(AgentGraphError):
    """A stored run cannot be found or read."""


class Waiting(AgentGraphError):
    """The investigation waits for a person, so it has no findings yet."""
