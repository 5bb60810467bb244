"""Numbers as a reader wants them."""

import math

from agentgraph_lab.chain import Style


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
        return f"{sign}{text}{' points' if style == 'points' else '%'}"
    for scale, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M")):
        if size >= scale:
            return f"{sign}{size / scale:,.{2 + digits}f}{suffix}"
    if size == round(size):
        return f"{sign}{size:,.0f}"
    if size < 1e-4:
        return f"{sign}{size:.{2 + digits}e}"
    # Three-digit amounts keep their cents; from a thousand they are noise.
    decimals = 0 if size >= 1000 else 2 if size >= 100 else 2 - math.floor(math.log10(size))
    return f"{sign}{size:,.{decimals + digits}f}"
