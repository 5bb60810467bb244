"""YAML that keeps its comments, order and quotes through a change."""

import io
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import CommentMark
from ruamel.yaml.tokens import CommentToken


def _yaml(text: str) -> YAML:
    """Set to indent as the text does."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    nested = re.search(r"^\w+:.*\n(?:\s*(?:#.*)?\n)*( +)[^\s#-]", text, re.MULTILINE)
    step = len(nested[1]) if nested else 2
    flush = re.search(r"^- ", text, re.MULTILINE)
    yaml.indent(mapping=step, sequence=2 if flush else step + 2, offset=0 if flush else step)
    return yaml


def load(text: str) -> Any:
    """A file of nothing but comments gains a key, for them to hang on."""
    content = _yaml(text).load(text)
    if content is None:
        content = _yaml(text).load(f"{text.rstrip()}\nversion: 1\n".lstrip())
    _hand_comments_on(content)
    return content


def dump(content: Any, original: str) -> str:
    stream = io.StringIO()
    _yaml(original).dump(_styled(content), stream)
    return stream.getvalue()


def _styled(value: Any) -> Any:
    """New lists of words go on one line, and what was added to `{}` or `[]` goes below it."""
    if isinstance(value, CommentedMap | CommentedSeq) and getattr(value, "was_empty", False):
        is_nested = isinstance(value, dict) or any(isinstance(item, dict) for item in value)
        if value and is_nested:
            value.fa.set_block_style()
    if isinstance(value, dict | list):
        for key in _keys(value):
            if (styled := _styled(value[key])) is not value[key]:
                value[key] = styled
    if type(value) is list and all(isinstance(item, str) for item in value):
        value = CommentedSeq(value)
        value.fa.set_flow_style()
    return value


def _keys(value: Any) -> list[Any]:
    return list(value) if isinstance(value, dict) else list(range(len(value)))


def _is_block(value: Any) -> bool:
    is_collection = isinstance(value, CommentedMap | CommentedSeq)
    return is_collection and bool(value) and not value.fa.flow_style()


def _hand_comments_on(value: Any) -> None:
    """ruamel hangs a comment on the value above it, but people write it for the key below.

    Hung on that key, it stays there when entries above it are added or removed.
    """
    if isinstance(value, CommentedMap | CommentedSeq) and not value:
        value.was_empty = True  # type: ignore[union-attr]
    if not _is_block(value):
        return
    keys = _keys(value)
    for above, key in zip(keys, [*keys[1:], None], strict=True):
        _hand_comments_on(value[above])
        token = (
            _comment_after(value, above) if key is not None and isinstance(value, dict) else None
        )
        if token is not None:
            own, _, below = token.value.partition("\n")
            if below:
                token.value = f"{own}\n"
                slots = value.ca.items.setdefault(key, [None, None, None, None])
                slots[1] = [CommentToken(below, CommentMark(0)), *(slots[1] or [])]


def _comment_after(parent: Any, key: Any) -> Any:
    value = parent[key]
    if _is_block(value):
        return _comment_after(value, _keys(value)[-1])
    if getattr(value, "style", None) in ("|", ">"):
        return None
    slots = parent.ca.items.get(key)
    return slots and slots[2 if isinstance(parent, dict) else 0]
