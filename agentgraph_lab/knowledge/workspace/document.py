"""A YAML or JSON file as plain data that knows the line of each of its parts."""

import json
import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, ClassVar

import yaml

from agentgraph_lab.errors import InputError

# The keys and list positions that lead to a part of a file.
Place = tuple[str | int, ...]

_MOST_CHOICES = 15
_JSON_REMEDY = (
    "JSON takes double quotes, commas between items but none after the last, and no comments."
)
_YAML_REMEDY = (
    "Check the indentation, with spaces only, and put quotes around a whole value that holds "
    "': ' or begins with a sign or a quote."
)


class WorkspaceError(InputError):
    """A mistake in a workspace's file."""


class Bare(str):
    """YAML without quotes. Its field decides what it is, so `NO` and `02139` can stay text."""


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    yaml_implicit_resolvers: ClassVar[dict[str, Any]] = {
        first: [(tag, test) for tag, test in tests if tag.endswith((":null", ":merge"))]
        for first, tests in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


_Loader.add_constructor(
    "tag:yaml.org,2002:str",
    lambda loader, node: (str if node.style else Bare)(loader.construct_scalar(node)),
)


def mistake_at(path: Path, line: int, problem: str) -> WorkspaceError:
    return WorkspaceError(f"{path}, line {line}: {problem}")


def suggestion(name: str, known: Iterable[str]) -> str:
    """What to write in place of a name that is not known."""
    by_case = {option.casefold(): option for option in known}
    if near := get_close_matches(name.casefold(), by_case, 1, 0.7):
        return f"Did you mean {by_case[near[0]]}?"
    choices = list(by_case.values())
    more = ", …" if len(choices) > _MOST_CHOICES else ""
    if not choices:
        return "Define it, or remove this."
    return f"Remove it, or choose from: {', '.join(choices[:_MOST_CHOICES])}{more}."


def read_text(path: Path) -> str:
    """Empty if the file is absent."""
    try:
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data)).lstrip("\ufeff")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise WorkspaceError(f"{path} cannot be read: {error.strerror}. Check it.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise mistake_at(path, line, "This is not UTF-8 text. Save the file as UTF-8.") from None


def _requoted(text: str, line: int) -> str | None:
    """The line as it should be, if it holds SQL or prose that YAML takes for its own syntax."""
    written = "".join(text.split("\n")[line - 1 : line]).strip()
    found = re.fullmatch(r"(?:- +)?(sql|where|formula|description|text): +(.+)", written)
    # A connection string may hold a password.
    if not found or "://" in written or not re.search(r"""^["'*&!%@`\[]|: |:$""", found[2]):
        return None
    if re.fullmatch(r"""("[^"]*"|'[^']*')( +#.*)?""", found[2]):
        return None
    return f"Quote the whole value: {found[1]}: {json.dumps(found[2], ensure_ascii=False)}"


class Document:
    """`text` stands in for the file's own, to try a change before it is written."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        self.path = path
        self.text = read_text(path) if text is None else text
        self._root: yaml.Node | None = None
        try:
            self.data = self._json() if path.suffix == ".json" else self._yaml()
        except RecursionError:
            raise mistake_at(path, 1, "It is nested too deeply. Flatten it.") from None

    def mistake(self, place: Place, problem: str) -> WorkspaceError:
        """`problem` says what is wrong and what to do."""
        trail = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)
        within = f" ({trail.removeprefix('.')})" if place else ""
        return WorkspaceError(f"{self.path}, line {self._line(place)}{within}: {problem}")

    def _line(self, place: Place) -> int:
        node, line = self._root, 0
        for part in place:
            if isinstance(node, yaml.MappingNode):
                found = [(key, value) for key, value in node.value if key.value == part]
            else:
                items = node.value if isinstance(node, yaml.SequenceNode) else []
                found = [(item, item) for number, item in enumerate(items) if number == part]
            if not found:
                break
            line, node = found[-1][0].start_mark.line, found[-1][1]
        return line + 1

    def _json(self) -> Any:
        try:
            data = json.loads(self.text) if self.text.strip() else None
        except json.JSONDecodeError as error:
            problem = f"{error.msg.removesuffix(' at')}, in column {error.colno}. {_JSON_REMEDY}"
            raise mistake_at(self.path, error.lineno, problem) from None
        # JSON is YAML but for tabs and escaped emoji, and only YAML's parser gives lines.
        as_yaml = self.text.replace("\t", " ").replace("\\ud", "__d").replace("\\uD", "__D")
        try:
            self._root = yaml.compose(as_yaml, _Loader)
        except yaml.YAMLError:
            return data
        self._refuse_repeats(self._root, set())
        return data

    def _yaml(self) -> Any:
        try:
            loader = _Loader(self.text)
            self._root = loader.get_single_node()
            self._refuse_repeats(self._root, set())
            return self._root and loader.construct_document(self._root)
        except yaml.MarkedYAMLError as error:
            mark, start = error.problem_mark, error.context_mark
            line = mark.line + 1 if mark else 1
            began = f" {error.context} from line {start.line + 1}" if start else ""
            remedy = _requoted(self.text, line) or _YAML_REMEDY
            problem = f"This is not valid YAML: {error.problem}{began}. {remedy}"
            if lookalike := re.search(r"^ *(\w+:)?[\xa0\u3000]|^ *\w+：", self.text, re.MULTILINE):
                line = self.text.count("\n", 0, lookalike.end()) + 1
                problem = f"YAML does not take {lookalike[0][-1]!r}. Type a plain space or colon."
        except yaml.reader.ReaderError as error:
            letter = chr(error.character)
            line = self.text.partition(letter)[0].count("\n") + 1
            problem = f"It holds the control character {letter!r}. Remove it."
        except ValueError as error:
            line, problem = 1, f"A value does not fit its !! tag: {error}. Remove the tag."
        raise mistake_at(self.path, line, problem)

    def _refuse_repeats(self, node: yaml.Node | None, seen: set[int]) -> None:
        """Both parsers would keep the last of two equal keys, and say nothing."""
        if not isinstance(node, yaml.CollectionNode) or id(node) in seen:
            return
        seen.add(id(node))
        lines: dict[str, int] = {}
        for item in node.value:
            key, value = item if isinstance(item, tuple) else (None, item)
            if isinstance(key, yaml.ScalarNode):
                line = key.start_mark.line + 1
                if key.value in lines:
                    problem = f"{key.value} is also on line {lines[key.value]}. Keep one of them."
                    raise mistake_at(self.path, line, problem)
                lines[key.value] = line
            self._refuse_repeats(value, seen)
