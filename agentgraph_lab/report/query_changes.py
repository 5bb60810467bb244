"""What an edit changed in a query, marked line by line and word by word."""

import re
from difflib import SequenceMatcher
from html import escape

CONTEXT_LINES = 2


def query_changes(before: str, after: str) -> str:
    """Each changed line begins with − or +, which tells it apart with no colour or style."""
    old, new = before.splitlines(), after.splitlines()
    matcher = SequenceMatcher(None, _words(old), _words(new), autojunk=False)
    passages = []
    for group in matcher.get_grouped_opcodes(CONTEXT_LINES):
        lines = []
        for change, start, end, new_start, new_end in group:
            if change == "equal":
                lines += [f"  {escape(line)}" for line in new[new_start:new_end]]
            else:
                lines += _marked("\n".join(old[start:end]), "\n".join(new[new_start:new_end]))
        passages.append("\n".join(lines))
    text = "\n  …\n".join(passages)
    return f'<pre class="agl-code agl-changes">{text}</pre>' if text else ""


def _words(lines: list[str]) -> list[str]:
    return [line.strip() for line in lines]


def _marked(before: str, after: str) -> list[str]:
    old, new = (re.findall(r"\w+|\s+|.", text) for text in (before, after))
    removed, added = "", ""
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        removed += _in_tag("".join(old[start:end]), "" if change == "equal" else "del")
        added += _in_tag("".join(new[new_start:new_end]), "" if change == "equal" else "ins")
    return [
        f"{sign} {line}"
        for sign, text in (("−", removed), ("+", added))
        for line in text.splitlines()
    ]


def _in_tag(text: str, tag: str) -> str:
    lines = map(escape, text.split("\n"))
    return "\n".join(f"<{tag}>{line}</{tag}>" if tag and line.strip() else line for line in lines)
