"""The analyst's Markdown as HTML, with formulas as MathML, which browsers draw unaided."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from agentgraph_lab.notebook.export.formulas import formula

ENVIRONMENT = re.compile(r"\\begin\{(\w+\*?)\}.*?\\end\{\1\}", re.DOTALL)
CODE_OR_FORMULA = re.compile(
    r"(?P<code>`+|~~~+).*?(?P=code)|\$\$.+?\$\$|\\begin\{(\w+\*?)\}.*?\\end\{\2\}", re.DOTALL
)


def markdown_html(source: str) -> str:
    """Not yet safe to show: Markdown may hold any HTML."""
    html: str = _parser().render(CODE_OR_FORMULA.sub(_unbroken, source))
    return html


def _unbroken(found: re.Match[str]) -> str:
    """A formula's line that begins with a plus or a minus must not begin a list."""
    if found["code"] or re.search(r"\n\s*\n", found[0]):
        return found[0]
    return re.sub(r"\n\s*(?=[-+*=])", " ", found[0])


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    # With no space inside the dollars and no digit outside, "$5 or $6" stays two amounts.
    strict = {"allow_space": False, "allow_digits": False, "allow_labels": False}
    parser.use(dollarmath_plugin, double_inline=True, renderer=_in_dollars, **strict)
    parser.inline.ruler.before("escape", "environment", _environment)
    return parser.use(amsmath_plugin, renderer=lambda tex: formula(tex, display=True))


def _in_dollars(tex: str, options: Mapping[str, Any]) -> str:
    return formula(tex, options["display_mode"])


def _environment(state: StateInline, silent: bool) -> bool:
    """Jupyter draws any environment as a formula, with or without dollars around it."""
    found = ENVIRONMENT.match(state.src, state.pos, state.posMax)
    if found is None:
        return False
    if not silent:
        state.push("html_inline", "", 0).content = formula(found[0], display=True)
    state.pos = found.end()
    return True
