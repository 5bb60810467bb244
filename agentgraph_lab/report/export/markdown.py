"""A report as Markdown, converted from its HTML so that the two cannot differ in content."""

import mimetypes
import re
from base64 import b64decode
from hashlib import sha256
from typing import Any
from urllib.parse import quote

from bs4 import Tag
from markdownify import MarkdownConverter

from agentgraph_lab.report.export.document import Report
from agentgraph_lab.report.export.page import report_body
from agentgraph_lab.report.prose import escape_markdown

PICTURE_NAME = re.compile(r"picture-[0-9a-f]{12}\.\w+")


def report_markdown(report: Report, picture_folder: str) -> tuple[str, dict[str, bytes]]:
    """The text, and its pictures by file name: most viewers refuse pictures that are inline."""
    converter = _Converter(picture_folder)
    return converter.convert(report_body(report)).strip() + "\n", converter.pictures


def _longer_fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _on_one_line(html: str) -> str:
    """A blank line would end a block of HTML, and Markdown would read the rest."""
    return re.sub(r"\s*[\r\n]\s*", " ", html)


class _Converter(MarkdownConverter):
    """markdownify calls `convert_<tag>` with an element and its converted content."""

    def __init__(self, picture_folder: str) -> None:
        super().__init__(heading_style="atx", bullets="-", autolinks=False)
        self._folder = quote(picture_folder)
        self.pictures: dict[str, bytes] = {}

    def escape(self, text: str, parent_tags: Any) -> str:
        text = escape_markdown(text)
        # At the start of a line, these would begin a heading, a quotation or a list.
        text = re.sub(r"^(\s*)([#>]|[-+=](?=[-=\s]|$))", r"\1\\\2", text)
        return re.sub(r"^(\s*\d+)([.)]\s)", r"\1\\\2", text)

    def convert_pre(self, el: Tag, text: str, parent_tags: Any) -> str:
        code = el.get_text().strip("\n")
        fence = _longer_fence(code, 3)
        return f"\n\n{fence}\n{code}\n{fence}\n\n"

    def convert_code(self, el: Tag, text: str, parent_tags: Any) -> str:
        code = _on_one_line(el.get_text())
        if "td" in parent_tags or "th" in parent_tags:
            code = code.replace("|", r"\|")
        fence, gap = _longer_fence(code, 1), " " if "`" in code else ""
        return f"{fence}{gap}{code}{gap}{fence}"

    def convert_a(self, el: Tag, text: str, parent_tags: Any) -> str:
        if el.get("id"):
            return _on_one_line(str(el))
        address = quote(str(el.get("href", "")), safe="/:#?&=%@+,;")
        return f"[{text}]({address})" if address else text

    def convert_img(self, el: Tag, text: str, parent_tags: Any) -> str:
        kind, _, encoded = str(el["src"]).removeprefix("data:").partition(";base64,")
        content = b64decode(encoded)
        name = f"picture-{sha256(content).hexdigest()[:12]}{mimetypes.guess_extension(kind)}"
        self.pictures[name] = content
        return f"![{escape_markdown(str(el.get('alt', '')))}]({self._folder}/{name}) "

    def convert_math(self, el: Tag, text: str, parent_tags: Any) -> str:
        # A viewer without maths would read "<b" as a tag and "](" as a link. TeX ignores spaces.
        tex = _on_one_line(str(el.get("alttext", text))).replace("<", "< ").replace("](", "] (")
        return f"\n\n$${tex}$$\n\n" if el.get("display") == "block" else f"${tex}$"

    def convert_table(self, el: Tag, text: str, parent_tags: Any) -> str:
        """Markdown's own tables have one header row and no merged cells."""
        if el.select("[rowspan], [colspan], thead tr + tr"):
            return f"\n\n{_on_one_line(str(el))}\n\n"
        return f"\n\n{text.strip()}\n\n"

    def convert_br(self, el: Tag, text: str, parent_tags: Any) -> str:
        return "<br>"

    def convert_summary(self, el: Tag, text: str, parent_tags: Any) -> str:
        return f"{_on_one_line(str(el))}\n\n"

    def convert_details(self, el: Tag, text: str, parent_tags: Any) -> str:
        return f"\n\n<details>\n{text.strip()}\n\n</details>\n\n"

    def convert_div(self, el: Tag, text: str, parent_tags: Any) -> str:
        if "_inline" in parent_tags:
            return f" {text.strip()} "
        target = (
            f"{_on_one_line(str(Tag(name='a', attrs={'id': el['id']})))}\n\n"
            if el.get("id")
            else ""
        )
        return f"\n\n{target}{text.strip()}\n\n"

    convert_section = convert_div
