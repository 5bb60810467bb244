"""A sheet's column in which some cells are stored as numbers or times, and others as text."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from agentgraph_lab.sources.notes import OnTable
from agentgraph_lab.sources.plain_text import byte_range, null_where
from agentgraph_lab.sources.spellings import MISSING, STORED
from agentgraph_lab.sources.tables import column_type

_SERIAL_DAYS = (20_000, 80_000)
_SERIAL_OF_1970 = 25_569


@dataclass(frozen=True)
class StoredCells:
    """`values` are null where the cell is text, and `rest` where it is not."""

    values: pa.ChunkedArray
    rest: pa.ChunkedArray
    shown: pa.ChunkedArray

    def merged(self, name: str, typed: pa.ChunkedArray, notes: list[str]) -> pa.ChunkedArray:
        """The whole column, given the types that `rest` spells."""
        if self.rest.null_count == len(self.rest):
            return self.values
        kinds = {column_type(self.values.type), column_type(typed.type)}
        is_time = pa.types.is_temporal(self.values.type)
        if kinds <= {"integer", "float"} or kinds <= {"date", "timestamp"}:
            wide = pa.timestamp("us") if is_time else pa.float64()
            kind = typed.type if len(kinds) == 1 else wide
            if is_time and _look_swapped(self.values, typed):
                notes.append(
                    OnTable(
                        f"In {name}, only the dates up to the 12th are stored as dates, so the "
                        "spreadsheet may have swapped their days and months. Check them."
                    )
                )
            return pc.coalesce(self.values.cast(kind, safe=False), typed.cast(kind, safe=False))
        misfit = self.rest.drop_null()[0].as_py()
        if 2 * self.values.null_count <= len(self.values) and not misfit.isdecimal():
            others = "dates" if is_time else "numbers"
            notes.append(
                f"{name} stays text, as {misfit[:40]!r} does not read like the {others} in it."
            )
        return self.shown


def split_stored(cells: pa.ChunkedArray) -> StoredCells | None:
    """`None` for a column of text alone."""
    if byte_range(cells)[1] < 128 or not pc.any(is_stored := pc.ends_with(cells, STORED)).as_py():
        return None
    bare = pc.utf8_rtrim(cells, STORED)
    shown = pc.if_else(is_stored, pc.replace_substring(bare, " 00:00:00", ""), bare)
    is_time = pc.and_(is_stored, pc.match_substring(bare, ":"))
    values = pc.if_else(pc.and_not(is_stored, is_time), bare, None)
    if pc.any(is_time).as_py():
        # A date that has lost its format shows as its serial number.
        days = values.cast(pa.float64())
        is_day = pc.and_(pc.greater(days, _SERIAL_DAYS[0]), pc.less(days, _SERIAL_DAYS[1]))
        seconds = pc.multiply(pc.subtract(pc.if_else(is_day, days, None), _SERIAL_OF_1970), 86_400)
        serials = pc.round(seconds).cast(pa.int64()).cast(pa.timestamp("s"))
        values = pc.if_else(is_time, bare, None).cast(pa.timestamp("ns"))
        values = pc.coalesce(*(v.cast(pa.timestamp("us"), safe=False) for v in (values, serials)))
        if pc.all(pc.equal(pc.floor_temporal(values, unit="day"), values)).as_py():
            values = values.cast(pa.date32())
    else:
        is_fraction = pc.any(pc.match_substring_regex(values, "[.a-z]")).as_py()
        values = values.cast(pa.float64() if is_fraction else pa.int64())
    rest = pc.if_else(values.is_valid(), None, shown)
    rest = null_where(rest, pc.is_in(pc.utf8_lower(rest), pa.array(MISSING)))
    return StoredCells(values, rest, shown)


def _look_swapped(stored: pa.ChunkedArray, spelled: pa.ChunkedArray) -> bool:
    """Opened under another country's settings, 03/04 becomes a date and 13/04 stays text."""
    return bool(pc.max(pc.day(stored)).as_py() <= 12 < pc.min(pc.day(spelled)).as_py())
