"""The colours, fonts and number labels that all charts share."""

from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from agentgraph_lab.chain import Style
from agentgraph_lab.report.numbers import format_number

INK, LEVEL, UP, DOWN = "#747c88", "#9aa5b4", "#3b82d6", "#dd6b3d"
LEVEL_BAR = f"{INK}70"
WIDE_SCRIPT_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "WenQuanYi Zen Hei",
    "Arial Unicode MS",
)
# Dashes tell lines apart where colour cannot.
LINES = (
    (UP, "-"),
    (DOWN, "--"),
    ("#3a9d7c", "-."),
    ("#a06cc9", ":"),
    (INK, "-"),
    ("#c29a1f", "--"),
)


@cache
def _families() -> list[str]:
    """Only installed fonts, since matplotlib complains of each that it cannot find."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *[name for name in WIDE_SCRIPT_FONTS if name in installed][:1]]


def font(size: float = 9, **more: Any) -> dict[str, Any]:
    literal = {"parse_math": False, "usetex": False}
    return {"fontsize": size, "color": INK, "fontfamily": _families(), **literal, **more}


def signed(value: float | None, style: Style) -> str:
    return ("+" if value and value > 0 else "") + format_number(value, style)


def distinct(values: list[float | None], style: Style) -> list[str]:
    """With as many digits as it takes to tell different values apart."""
    for digits in range(5):
        texts = [format_number(value, style, digits) for value in values]
        if len(set(texts)) == len(set(values)):
            break
    return texts


def value_axis(axes: Axes, style: Style) -> None:
    low, high = axes.get_ylim()
    locator = MaxNLocator(5, steps=[1, 2, 5, 10])
    ticks = [float(t) for t in locator.tick_values(low, high) if low <= t <= high]
    axes.set_yticks(ticks, distinct([round(tick, 12) for tick in ticks], style), **font(8.5))
    axes.grid(axis="y", color=INK, alpha=0.2, linewidth=0.6)
