"""Paper does not scroll, so a wide table goes on underneath in bands of columns."""

from copy import copy

from bs4 import BeautifulSoup, Tag

from agentgraph_lab.report.labels import width

# A page's width, and a cell's padding, in letters of a table's type.
PAGE_LETTERS, CELL_PADDING = 118, 3
# A longer cell wraps.
LONGEST_CELL = 24
LONGEST_SPAN = 1000


def fit_tables(soup: BeautifulSoup) -> None:
    for table in soup.select(".agl-result table, .passage table"):
        if table.find("table"):
            continue
        grid = _grid(table)
        if len(bands := _bands(grid)) > 1:
            table.replace_with(*(_band(soup, table, grid, columns) for columns in bands))


def _grid(table: Tag) -> list[dict[int, Tag]]:
    """Each row's cells by column. A merged cell stands in every place that it covers."""
    rows = table.find_all("tr")
    grid: list[dict[int, Tag]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in row.find_all(["th", "td"]):
            while column in grid[number]:
                column += 1
            places = range(column, column + _span(cell, "colspan"))
            for covered in grid[number : number + _span(cell, "rowspan")]:
                covered.update(dict.fromkeys(places, cell))
    return grid


def _span(cell: Tag, name: str) -> int:
    given = str(cell.get(name, ""))
    return min(max(int(given), 1), LONGEST_SPAN) if given.isdecimal() else 1


def _bands(grid: list[dict[int, Tag]]) -> list[list[int]]:
    """Every band begins with the columns that name the rows."""
    widths: dict[int, int] = {}
    for row in grid:
        for column, cell in row.items():
            letters = min(width(cell.get_text().strip()), LONGEST_CELL) + CELL_PADDING
            widths[column] = max(widths.get(column, 0), letters)
    last = grid[-1] if grid else {}
    names = [column for column in sorted(last) if last[column].name == "th"][:3] or [0]
    bands = [names.copy()]
    for column in sorted(widths.keys() - names):
        if sum(widths[c] for c in (*bands[-1], column)) > PAGE_LETTERS:
            bands.append(names.copy())
        bands[-1].append(column)
    return bands


def _band(soup: BeautifulSoup, table: Tag, grid: list[dict[int, Tag]], columns: list[int]) -> Tag:
    band, head, body = (soup.new_tag(name) for name in ("table", "thead", "tbody"))
    band["class"] = "band"
    if table.caption:
        band.append(copy(table.caption))
    band.extend([head, body])
    for source, cells in zip(table.find_all("tr"), grid, strict=True):
        row = soup.new_tag("tr")
        for column in columns:
            cell = copy(cells[column]) if column in cells else soup.new_tag("td")
            del cell["colspan"], cell["rowspan"]
            row.append(cell)
        (head if source.find_parent("thead") else body).append(row)
    return band
