"""Reading a magic's line, and putting notebook variables in place of `{{ name }}`."""

import ast
import keyword
import re
import shlex
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NoReturn

from IPython.core.error import UsageError

from agentgraph_lab.settings import REVIEW_MODES

PLACEHOLDER = re.compile(r"\{\{\s*([^\W\d]\w*)\s*\}\}")


class _Parser(ArgumentParser):
    def __init__(self, prog: str, **options: Any) -> None:
        super().__init__(prog, add_help=False, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        magic = self.prog.split()[0].replace("investigate", "%investigate")
        message = _without_passwords(message)
        raise UsageError(f"{message[0].upper()}{message[1:]}. Run %{magic}? for help.")


def parse_investigate(line: str) -> Namespace:
    return investigate_parser().parse_intermixed_args(_words(line))


def parse_command(line: str, namespace: Mapping[str, Any]) -> Namespace:
    return command_parser().parse_args([filled(word, namespace) for word in _words(line)])


def investigate_parser() -> ArgumentParser:
    parser = _Parser("investigate")
    parser.add_argument("data", nargs="*")
    parser.add_argument("-o", "--output", type=_variable_name)
    parser.add_argument("-w", "--workspace")
    parser.add_argument("--review", choices=REVIEW_MODES)
    parser.add_argument("--pattern")
    parser.add_argument("-p", "--param", dest="params", nargs="+", action="extend", default=[])
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--model")
    either.add_argument("--no-model", dest="model", action="store_const", const=False)
    parser.add_argument("--deep", action="store_true")
    parser.add_argument("--fresh", action="store_true")
    parser.add_argument("--after")
    return parser


def command_parser() -> ArgumentParser:
    parser = _Parser("agentgraph")
    commands = parser.add_subparsers(dest="command")
    commands.add_parser("status")
    commands.add_parser("history").add_argument("words", nargs="*")
    resume = commands.add_parser("resume")
    resume.add_argument("id", metavar="ID")
    resume.add_argument("-o", "--output", type=_variable_name)
    commands.add_parser("delete").add_argument("ids", metavar="ID", nargs="+")
    setup = commands.add_parser("setup")
    setup.add_argument("name", metavar="NAME")
    setup.add_argument("data", metavar="DATA", nargs="*", default=[])
    setup.add_argument("--stage", dest="stages", action="append")
    setup.add_argument("--no-download", dest="download", action="store_false")
    setup.add_argument("-o", "--output", type=_variable_name)
    commands.add_parser("review").add_argument("-w", "--workspace", required=True)
    for name in ("schema", "graph", "patterns", "examples"):
        command = commands.add_parser(name)
        command.add_argument("data", metavar="DATA", nargs="*")
        command.add_argument("-w", "--workspace")
        if name == "graph":
            command.add_argument("--around", metavar="NAME")
    return parser


def _words(line: str) -> list[str]:
    lexer = shlex.shlex(PLACEHOLDER.sub(r"{{\1}}", line), posix=True)
    # A backslash belongs to a Windows path, and # to a file's name.
    lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", ""
    try:
        return list(lexer)
    except ValueError:
        raise UsageError(
            'A quotation mark is not closed. Put a value that holds one in the other kind: "it\'s".'
        ) from None


def _variable_name(text: str) -> str:
    if not text.isidentifier() or keyword.iskeyword(text):
        raise ArgumentTypeError(f"{text!r} cannot name a Python variable")
    return text


def filled(text: str, namespace: Mapping[str, Any]) -> str:
    return PLACEHOLDER.sub(lambda found: str(_variable(found[1], namespace)), text)


def _variable(name: str, namespace: Mapping[str, Any]) -> Any:
    if name not in namespace:
        raise UsageError(f"There is no variable {name} for {{{{ {name} }}}}. Define it first.")
    return namespace[name]


def parameters(pairs: list[str], namespace: Mapping[str, Any]) -> dict[str, Any]:
    params = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals or not key.isidentifier():
            raise UsageError(
                f"-p takes KEY=VALUE, not {_without_passwords(pair)!r}. "
                "Quote a value that has spaces, and put DATA before -p."
            )
        params[key] = parameter_value(key, text, namespace)
    return params


def parameter_value(key: str, text: str, namespace: Mapping[str, Any]) -> Any:
    """A lone `{{ name }}` gives the variable itself, so that a list stays a list."""
    if whole := PLACEHOLDER.fullmatch(text):
        return _variable(whole[1], namespace)
    return typed_value(key, filled(text, namespace))


def typed_value(key: str, text: str) -> Any:
    """Text stays text, except a Python list or tuple, `start..end`, and a list of dimensions."""
    with suppress(ValueError, SyntaxError, TypeError):
        if text.startswith(("[", "(")) and isinstance(
            items := ast.literal_eval(text), list | tuple
        ):
            return list(items)
    if key in ("period", "baseline") and text.count("..") == 1:
        return [end.strip() for end in text.split("..")]
    return _split_at_commas(text) if key == "dimensions" else text


def _split_at_commas(text: str) -> list[str]:
    """Commas within brackets or quotes belong to an SQL expression."""
    items, depth = [""], 0
    for token in re.findall(r"""'[^']*'|"[^"]*"|.""", text, re.DOTALL):
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if token == "," and not depth:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items if item.strip()]


def _without_passwords(text: str) -> str:
    # The sources import DuckDB and pandas, which `%load_ext` must not wait for.
    from agentgraph_lab.sources.database.address import without_passwords

    return without_passwords(text)
