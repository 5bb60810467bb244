"""Numbers as a reader wants them."""

import math
import re

from agentgraph_lab.chain import Style
from agentgraph_lab.report.voice import voice

# A float holds 15 digits, but adding up many rows leaves noise in the last three.
TRUE_DIGITS = 12
_POINTS = {"en": " points", "zh": "个百分点"}
# From which size, in which unit, called what, and with how many decimals.
_LARGE = {
    "en": ((1e12, 1e12, "T", 2), (1e9, 1e9, "B", 2), (1e6, 1e6, "M", 2)),
    "zh": ((1e12, 1e12, "万亿", 2), (1e8, 1e8, "亿", 2), (1e6, 1e4, "万", 0)),
}


def exact_number(value: float | None, scale: float = 0) -> str:
    """All the digits that are not noise. `scale` is the size of the terms, if it is their sum."""
    if value is None or not math.isfinite(value):
        return "n/a"
    if value == round(value) and abs(value) < 2**53:
        return f"{int(value):,}"
    whole_digits = math.floor(math.log10(max(abs(value), scale))) + 1
    # Cents are kept for as long as a float can hold them.
    return f"{round(value, max(TRUE_DIGITS - whole_digits, 2)) + 0.0:,.15g}"


def readable_time(text: str) -> str:
    """An ISO time to the second, or its date alone at midnight. Other text stays as it is."""
    found = re.fullmatch(r"(\d{4}-\d\d-\d\d)T([\d:]{8})(?:\.\d+)?(\S*)", text)
    return f"{found[1]} {found[2]}{found[3]}".removesuffix(" 00:00:00") if found else text


def format_number(value: float | None, style: Style = "number", digits: int = 0) -> str:
    """About three significant digits, and `digits` more where two figures would look alike."""
    if value is None or not math.isfinite(value):
        return "n/a"
    sign, size = "−" if value < 0 else "", abs(value)
    if style == "share" and size >= 0.095 and not 0.995 <= size < 1:
        return f"{sign}{size:.0%}"
    if style != "number":
        size *= 100
        decimals = 1 if size >= 0.995 or not size else 1 - math.floor(math.log10(size))
        text = f"{size:,.{min(decimals, 6) + digits}f}".removesuffix(".0")
        return f"{sign}{text}{_POINTS[voice().language] if style == 'points' else '%'}"
    for least, scale, suffix, decimals in _LARGE[voice().language]:
        if size >= least:
            return f"{sign}{size / scale:,.{decimals + digits}f}{suffix}"
    if size == round(size):
        return f"{sign}{size:,.0f}"
    if size < 1e-4:
        return f"{sign}{size:.{2 + digits}e}"
    # Three-digit amounts keep their cents; from a thousand they are noise.
    decimals = 0 if size >= 1000 else 2 if size >= 100 else 2 - math.floor(math.log10(size))
    return f"{sign}{size:,.{decimals + digits}f}"
