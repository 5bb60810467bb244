"""The analyst's own outputs, as HTML for a report."""

import re
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup

from agentgraph_lab.notebook.export.markdown_cells import markdown_html
from agentgraph_lab.notebook.export.safe_html import PICTURE_TYPES, data_address, safe_html

WIDGET = "application/vnd.jupyter.widget-view+json"
TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# What a plotting call returns, such as "<Axes: >" or "Text(0.5, 1.0, 'Sales')", alone or in a list.
ARTIST = r"(<matplotlib\.|<Axes|<Figure size|<\w+Container object|\bText\(-?\d)"
LEFTOVER = re.compile(rf"\[?<[\w.]+( object)? at 0x|((array\(|[\[({{]).*?)?{ARTIST}", re.DOTALL)
# What xlim, ylim and axis return.
LIMITS = re.compile(r"\(((np\.float64\()?[-+.\de]+\)?(,\s*|\)$)){2,4}")
NEEDS_JUPYTER = "An interactive output is left out: it needs Jupyter or a network."
WITHHELD = "An output is left out, since it may hold row-level data."


def aside(text: str) -> str:
    return f'<p class="aside">{escape(text)}</p>'


def picture_address(bundle: Mapping[str, Any]) -> str | None:
    for kind in PICTURE_TYPES:
        if isinstance(content := bundle.get(kind), str):
            if kind == "image/svg+xml" and "<svg" in content:
                return data_address(kind, content.encode())
            return f"data:{kind};base64,{content}"
    return None


def error_of(output: Mapping[str, Any]) -> tuple[str, str] | None:
    """The error's name and words. IPython only prints a UsageError."""
    if output["output_type"] == "error":
        return output["ename"], TERMINAL_CODE.sub("", output["evalue"])
    printed = output["text"] if output.get("name") == "stderr" else ""
    found = re.search(r"^(UsageError): (.*)", printed, re.MULTILINE)
    return (found[1], found[2]) if found else None


def is_axis_limits(output: Mapping[str, Any], source: str) -> bool:
    last_line = source.rstrip().rpartition("\n")[2]
    sets_limits = re.search(r"([xy]lim|\.axis)\(", last_line)
    return bool(sets_limits and LIMITS.fullmatch(output.get("data", {}).get("text/plain", "")))


def output_html(output: Mapping[str, Any], folder: Path, *, code: bool, row_level: bool) -> str:
    """Empty for what a reader has no use for. Warnings go with the code."""
    if error := error_of(output):
        cause = f": {error[1]}" if row_level else ""
        return aside(f"This part of the notebook failed with {error[0]}{cause}")
    match output["output_type"]:
        case "stream":
            wanted = code or output["name"] == "stdout"
            html = _text(output["text"]) if wanted else ""
        case _:
            # A table that also offers a picture of itself is still a table.
            is_table = "<table" in output["data"].get("text/html", "")
            if not is_table and (picture := _picture(output, folder)):
                return picture
            html = _rich(output["data"], folder)
    # Printed text can hold rows as well as a table can, and nothing tells which does.
    return html if row_level or not html else aside(WITHHELD)


def _picture(output: Mapping[str, Any], folder: Path) -> str:
    if (address := picture_address(output["data"])) is None:
        return ""
    sizes = (output["metadata"].get(kind) for kind in PICTURE_TYPES)
    width = next(
        (size["width"] for size in sizes if isinstance(size, dict) and "width" in size), ""
    )
    image = f'<p><img alt="Plot" width="{escape(str(width))}" src="{escape(address)}"></p>'
    return safe_html(image, folder)


def _rich(bundle: Mapping[str, Any], folder: Path) -> str:
    plain = bundle.get("text/plain", "")
    if WIDGET in bundle:
        # An investigation's widget has no text, and its twin follows.
        return aside(NEEDS_JUPYTER) if plain else ""
    if "text/html" in bundle:
        html = safe_html(bundle["text/html"], folder)
        if "<img" in html or BeautifulSoup(html, "html.parser").get_text().strip():
            return html
        embeds = re.search(r"<(script|iframe|video|audio|object|embed)", bundle["text/html"], re.I)
        return aside(NEEDS_JUPYTER) if embeds else ""
    for kind in ("text/markdown", "text/latex"):
        if kind in bundle:
            return safe_html(markdown_html(bundle[kind]), folder)
    if any(kind.startswith("application/") and kind != "application/json" for kind in bundle):
        return aside(NEEDS_JUPYTER)
    return "" if LEFTOVER.match(plain) else _text(plain)


def _text(text: str) -> str:
    # A progress bar redraws its line after each carriage return.
    lines = TERMINAL_CODE.sub("", text).split("\n")
    shown = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).rstrip()
    return f"<pre>{escape(shown)}</pre>" if shown else ""
