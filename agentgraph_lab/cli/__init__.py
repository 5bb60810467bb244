"""The `agentgraph` command."""

import sys
from collections.abc import Sequence

from agentgraph_lab.cli.commands import FAILED, MISUSE
from agentgraph_lab.cli.parser import parse
from agentgraph_lab.errors import AgentGraphError, InputError


def main(argv: Sequence[str] | None = None) -> int:
    options = parse(argv)
    try:
        status: int = options.command(options)
    except AgentGraphError as error:
        print(f"agentgraph: {error}", file=sys.stderr)
        return MISUSE if isinstance(error, InputError) else FAILED
    return status
