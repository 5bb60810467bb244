"""TeX as MathML, which browsers draw unaided."""

import re
from html import escape

from latex2mathml.converter import convert

# The converter knows few of amsmath's environments, so the others become their nearest kin.
ENVIRONMENTS = {
    **dict.fromkeys(("aligned", "alignat", "alignedat", "flalign"), "align*"),
    **dict.fromkeys(("gather", "gathered", "multline", "multlined"), "matrix"),
    "eqnarray": "align*",
    "dcases": "cases",
}
BOUNDARY = re.compile(
    rf"\\(begin|end)\{{({'|'.join(ENVIRONMENTS)})\*?\}}(?:\[[tbc]\])?(?:(?<=at\}}|t\*\}})\{{\d+\}})?"
)
UNSEEN = re.compile(r"\\label\{[^{}]*\}|\\nonumber\b|\\notag\b|\\(begin|end)\{equation\*?\}")
# What the converter leaves of TeX that it does not understand.
GARBLED = re.compile(r"<m[io][^>]*>(&|\\[A-Za-z]+)</m[io]>")


def formula(tex: str, display: bool) -> str:
    """A formula that cannot be drawn right is shown as its source."""
    try:
        mathml = convert(_in_known_terms(tex), display="block" if display else "inline")
    # The converter's errors share no base class.
    except Exception:
        mathml = ""
    if not mathml or GARBLED.search(mathml):
        return f"<code>{escape(tex)}</code>"
    return mathml.replace("<math ", f'<math alttext="{escape(tex)}" ', 1)


def _in_known_terms(tex: str) -> str:
    if "{eqnarray" in tex:
        tex = re.sub(r"&([^&\n]{1,10})&", r"&\1 ", tex)
    tex = BOUNDARY.sub(lambda found: rf"\{found[1]}{{{ENVIRONMENTS[found[2]]}}}", tex)
    tex = UNSEEN.sub("", tex)
    # Browsers break a formula's lines only between the rows of a table.
    if "\\\\" in tex and not re.search(r"\\begin|\\substack", tex):
        return rf"\begin{{matrix}}{tex}\end{{matrix}}"
    return tex
