"""The commands and their flags."""

import argparse
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from agentgraph_lab.cli import commands
from agentgraph_lab.cli.lab import lab


class _Parser(argparse.ArgumentParser):
    """An abbreviated flag would stop working as soon as another began like it."""

    def __init__(self, prog: str, **options: Any) -> None:
        super().__init__(prog, allow_abbrev=False, **options)


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = command_parser()
    options, extra = parser.parse_known_args(argv)
    if extra and options.command is not lab:
        from agentgraph_lab.sources.database.address import without_passwords

        parser.error(without_passwords(f"unrecognized arguments: {' '.join(extra)}"))
    options.extra = extra
    return options


def command_parser() -> argparse.ArgumentParser:
    parser = _Parser("agentgraph", description="Investigate tables.")
    parser.add_argument("--version", action="version", version=version("agentgraph-lab"))
    choice = parser.add_subparsers(required=True, metavar="COMMAND")

    ask = choice.add_parser("ask", help="ask a question about files or a workspace")
    ask.set_defaults(command=commands.ask)
    ask.add_argument("question")
    ask.add_argument(
        "--data",
        nargs="+",
        action="extend",
        default=[],
        metavar="[NAME=]PATH",
        help="a file, a folder, a quoted pattern or a URL",
    )
    ask.add_argument("-w", "--workspace", help="a workspace's name or folder")
    ask.add_argument(
        "-p",
        "--param",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a pattern's parameter, or date_order, decimal, encoding or sheet",
    )
    ask.add_argument("--reply", action="append", default=[], help="answer a question asked back")
    ask.add_argument("--review", choices=["auto", "none"], default="auto")
    _add_model_options(ask)
    ask.add_argument("--deep", action="store_true", help="let the model think and search longer")
    ask.add_argument("--fresh", action="store_true", help="reuse no earlier reply or edit")
    ask.add_argument("--json", action="store_true", help="print the whole result as JSON")

    setup = choice.add_parser("setup", help="make a workspace, or bring it up to date")
    setup.set_defaults(command=commands.setup)
    setup.add_argument("name", help="the workspace's name or folder")
    setup.add_argument("data", nargs="*", default=[], metavar="[NAME=]PATH")
    setup.add_argument(
        "--stage",
        action="append",
        help="run only this stage again: connect, introspect, enrich, graph or examples",
    )
    setup.add_argument(
        "--no-download", dest="download", action="store_false", help="fetch no embedding model"
    )
    setup.add_argument(
        "--from", dest="origin", metavar="WORKSPACE", help="begin with a copy of this workspace"
    )

    _add_model_options(setup)

    check = choice.add_parser("check", help="look for mistakes in a workspace's files")
    check.set_defaults(command=commands.check)
    check.add_argument("workspace")

    graph = choice.add_parser("graph", help="work with Neo4j")
    load = graph.add_subparsers(required=True, metavar="ACTION").add_parser(
        "load", help="copy a graph and its knowledge graph into Neo4j"
    )
    load.set_defaults(command=commands.load)
    load.add_argument("data", nargs="*", default=[], metavar="[NAME=]PATH")
    load.add_argument("-w", "--workspace", help="a workspace's name or folder")
    load.add_argument("--to", metavar="URL", help="bolt://HOST:PORT (default: NEO4J_URI)")
    load.add_argument(
        "--replace",
        action="store_true",
        help="first delete the nodes that have its labels, and any earlier load",
    )

    report = choice.add_parser("report", help="export a notebook as a report")
    report.set_defaults(command=commands.report)
    report.add_argument("notebook", type=Path)
    report.add_argument(
        "-o", "--output", metavar="FILE", help="ends in .html, .pdf or .md (default: NOTEBOOK.html)"
    )
    report.add_argument(
        "--execute", action="store_true", help="run it first; its file is unchanged"
    )
    report.add_argument("--code", action="store_true", help="show the cells' code")
    report.add_argument(
        "--no-row-level",
        dest="row_level",
        action="store_false",
        help="leave out row-level data: tables, printed text and queries",
    )

    opener = choice.add_parser(
        "lab",
        help="open JupyterLab on a copy of the example notebooks",
        epilog="Other options go to JupyterLab.",
    )
    opener.set_defaults(command=lab)
    opener.add_argument("--folder", type=Path, default=Path("agentgraph-notebooks"))
    return parser


def _add_model_options(command: argparse.ArgumentParser) -> None:
    either = command.add_mutually_exclusive_group()
    either.add_argument("--model", metavar="NAME", help="a language model (default: LLM_MODEL)")
    either.add_argument("--no-model", dest="model", action="store_const", const=False)
