"""The analyst's Markdown as HTML, with formulas as MathML, which browsers draw unaided."""

from collections.abc import Mapping
from functools import cache
from html import escape
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin


def markdown_html(source: str) -> str:
    """Not yet safe to show: Markdown may hold any HTML."""
    html: str = _parser().render(source)
    return html


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    # With no space inside the dollars and no digit outside, "$5 or $6" stays two amounts.
    strict = {"allow_space": False, "allow_digits": False, "allow_labels": False}
    parser.use(dollarmath_plugin, double_inline=True, renderer=_formula, **strict)
    return parser.use(amsmath_plugin, renderer=lambda tex: _formula(tex, {"display_mode": True}))


def _formula(tex: str, options: Mapping[str, Any]) -> str:
    try:
        mathml = convert(tex, display="block" if options["display_mode"] else "inline")
    # The converter's errors share no base class.
    except Exception:
        return f"<code>{escape(tex)}</code>"
    return mathml.replace("<math ", f'<math alttext="{escape(tex)}" ', 1)
