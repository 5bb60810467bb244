"""A PDF's table of contents. Only a first print can tell on which page each heading falls."""

import re

from bs4 import BeautifulSoup, Tag

HEADINGS = ".passage > :is(h1, h2), .investigation h3, .appendix > h2"
LEAST_PAGES = 4


def add_contents(soup: BeautifulSoup) -> None:
    """After the summary, with room for the page numbers."""
    if (summary := soup.select_one("main > .summary")) is None:
        return
    contents = soup.new_tag("nav", attrs={"class": "contents"})
    contents.append(soup.new_tag("h2", string="Contents"))
    for number, heading in enumerate(soup.select(HEADINGS)):
        heading.insert(0, soup.new_tag("span", id=f"contents-{number}"))
        line = soup.new_tag("a", href=f"#contents-{number}", attrs={"class": heading.name})
        line.extend([soup.new_tag("span", string=heading.get_text()), soup.new_tag("b")])
        contents.append(line)
    summary.insert_after(contents)


def settle_contents(soup: BeautifulSoup, first_print: bytes) -> bool:
    """Number the lines, or drop them from a short report. False if there is nothing to reprint."""
    if (contents := soup.select_one("nav.contents")) is None:
        return False
    # Chromium writes its pages in order, and these two kinds of object uncompressed.
    pages = re.findall(rb"(\d+) 0 obj\s*<<\s*/Type\s*/Page\b", first_print)
    places = dict(re.findall(rb"/(contents-\d+)\s*\[(\d+) 0 R", first_print))
    if 0 < len(pages) < LEAST_PAGES:
        contents.decompose()
        return True
    for line in contents.find_all("a"):
        page = places.get(str(line["href"])[1:].encode())
        if page in pages and isinstance(line.b, Tag):
            line.b.string = str(pages.index(page) + 1)
    return True
