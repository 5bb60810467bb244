"""The analyst's HTML, cut down to what runs no script and makes no request."""

import mimetypes
import re
from base64 import b64decode, b64encode
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes, urlsplit

import nh3
from bs4 import BeautifulSoup

from agentgraph_lab.notebook.export.tables import typeset

PICTURE_TYPES = ("image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp")
MATHML = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom"),
    *("mfrac", "msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover"),
    *("mtable", "mtr", "mtd", "menclose"),
}
# None of these can hold an address, or lift an element out of its place.
STYLES = {
    *("color", "background-color", "font-weight", "font-style", "text-align", "text-decoration"),
    "vertical-align",
}
CLEANER = nh3.Cleaner(
    tags=(nh3.ALLOWED_TAGS | MATHML | {"tfoot"}) - {"header", "map", "area"},
    clean_content_tags={"script", "style", "title", "svg", "noscript"},
    attributes={
        "*": {"style"},
        "a": {"href"},
        "img": {"src", "alt", "width"},
        "ol": {"start"},
        **{cell: {"colspan", "rowspan"} for cell in ("td", "th")},
        **{
            tag: {"display", "alttext", "mathvariant", "stretchy", "accent", "linethickness"}
            for tag in MATHML
        },
        "mtable": {"displaystyle"},
        "mtd": {"columnalign"},
    },
    filter_style_properties=STYLES,
    url_schemes={"http", "https", "mailto", "data", "attachment"},
)
INLINE_SVG = re.compile(r"<svg\b[^<>]*\bxmlns=.*?</svg>", re.DOTALL)


def data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"


def safe_html(html: str, folder: Path, attachments: Mapping[str, str] | None = None) -> str:
    """Pictures are embedded. `attachments` are data addresses, by name."""
    # As a picture, an SVG can neither run a script nor fetch anything.
    html = INLINE_SVG.sub(
        lambda svg: f'<img src="{data_address("image/svg+xml", svg[0].encode())}">', html
    )
    soup = BeautifulSoup(CLEANER.clean(_with_cell_styles(html)), "html.parser")
    for image in soup.find_all("img"):
        source = str(image.get("src", ""))
        name = unquote(source.removeprefix("attachment:"))
        if embedded := _embedded((attachments or {}).get(name, source), folder):
            image["src"] = embedded
        else:
            note = soup.new_tag("em")
            note.string = f"[Picture not included: {image.get('alt') or source[:100]}]"
            image.replace_with(note)
    for link in soup.find_all("a", href=True):
        # A reader has none of the analyst's files.
        if not str(link["href"]).lower().startswith(("http:", "https:", "mailto:", "#")):
            link.unwrap()
    for heading in soup.find_all(re.compile(r"^h[1-6]$")):
        # As in Jupyter, so that the notebook's own links to its headings work.
        heading["id"] = heading.get_text().strip().replace(" ", "-")
    for table in soup.find_all("table"):
        typeset(table, from_pandas='class="dataframe"' in html)
    return str(soup).strip()


def _with_cell_styles(html: str) -> str:
    """pandas' Styler colours cells by id, from a stylesheet that the sanitiser removes."""
    if "#T_" not in html:
        return html
    soup = BeautifulSoup(html, "html.parser")
    elements = {element["id"]: element for element in soup.find_all(id=True)}
    for sheet in soup.find_all("style"):
        for rule in sheet.get_text().split("}"):
            selectors, _, declarations = rule.partition("{")
            for selector in selectors.split(","):
                if element := elements.get(selector.strip().removeprefix("#")):
                    element["style"] = f"{element.get('style', '')};{declarations}"
    return str(soup)


def _embedded(source: str, folder: Path) -> str | None:
    """A data address for a picture that is inline or on this machine."""
    with suppress(OSError, ValueError):
        # Windows reads two backslashes as the start of a host's name.
        address = urlsplit(source.replace("\\", "/"))
        if address.scheme == "data":
            header, _, body = source[len("data:") :].partition(",")
            kind, content = header.split(";")[0], unquote_to_bytes(body)
            if kind in PICTURE_TYPES:
                return data_address(kind, b64decode(content) if ";base64" in header else content)
        path = unquote(address.path).replace("\\", "/")
        if not (address.scheme or address.netloc or path.startswith("//")):
            file = (folder / path).resolve()
            kind = mimetypes.guess_type(file)[0] or ""
            if kind in PICTURE_TYPES and file.is_file():
                return data_address(kind, file.read_bytes())
    return None
