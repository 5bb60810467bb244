"""Deciding whether a column of text holds numbers or times, from every value in it."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources import notes as say
from agentgraph_lab.sources.duckdb_engine import connect
from agentgraph_lab.sources.names import may_be_coded, names_a_code
from agentgraph_lab.sources.plain_text import cast_plainly
from agentgraph_lab.sources.read_options import ReadOptions, how_to_set, spelled
from agentgraph_lab.sources.spellings import (
    CLOCK,
    CURRENCY,
    DAY_WORD_YEAR,
    INFINITY,
    MISSING,
    MONTH_AND_SHORT_YEAR,
    OPENING,
    SPELLINGS,
    ZONE,
    Convention,
    Spelling,
    is_present,
    quoted,
    trim,
    trimmed,
)
from agentgraph_lab.sources.tables import column_type

SAMPLE_ROWS = 200
# A column in which fewer values fit is plain text, and needs no remark.
_NEAR_MISS = 0.7
_TIMES = ("date", "timestamp")
_NUMBERS = ("integer", "float")


@dataclass(frozen=True)
class Evidence:
    """The spellings that fit all of a column, and a value on which they disagree, if any."""

    fits: list[Spelling] = field(default_factory=list)
    doubt: str | None = None
    notes: list[str] = field(default_factory=list)


def holds_codes(name: str, head: list[str]) -> bool:
    """Digits that a frame or a Parquet file keeps as text were typed so for a reason."""
    digits = all(text.lstrip("-").isdecimal() for text in head)
    return names_a_code(name) or (digits and may_be_coded(name, len(set(head)), len(head)))


def likely_spellings(sample: list[str], is_label: bool) -> list[Spelling]:
    """A cheap first look, which spares most columns a scan."""
    texts = [text for text in map(trim, sample) if text.lower() not in MISSING]
    enough = _NEAR_MISS * len(texts)
    if sum(OPENING.match(text) is not None for text in texts) < enough:
        return []
    # Compiling the patterns is most of the cost, and a date with a clock is never a number.
    skips_numbers = is_label or any(re.search(r"\d:\d\d", text) for text in texts[:1])
    counts = Counter(texts)
    return [
        spelling
        for spelling in SPELLINGS
        if not (skips_numbers and spelling.type in _NUMBERS)
        and sum(count for text, count in counts.items() if spelling.matches(text)) >= enough
    ]


def examine(
    name: str,
    values: duckdb.DuckDBPyRelation,
    likely: list[Spelling],
    told: Collection[Convention] = (),
) -> Evidence:
    """`values` has the column's text under the name `v`. What the user `told` ends any doubt."""
    values = values.filter(is_present("v"))
    if not values.limit(1).fetchall():
        return Evidence()
    fits: list[Spelling] = []
    misfits = []
    for spelling in likely:
        if any(fit.convention in (None, spelling.convention) for fit in fits):
            continue
        misfit = _first(values, f"{spelling.convert('v')} IS NULL")
        if misfit is None:
            fits.append(spelling)
        else:
            misfits.append((spelling, misfit))
    if not fits:
        return Evidence(notes=_near_miss_notes(name, values, misfits))
    fits = [fit for fit in fits if fit.convention in told][:1] or fits
    if fits[0] is MONTH_AND_SHORT_YEAR:
        return _months_unless_days(name, values)
    notes = _overruled(name, fits, told)
    if len(fits) > 1 and fits[0].type in _TIMES:
        possible, fits = fits, _without_far_fetched_years(values, fits)
        if len(fits) == 1:
            others = [spelled(fit.convention) for fit in possible if fit not in fits]
            notes.append(
                f"Dates in {name} are read {fits[0].convention}, as they would otherwise span "
                f"many more years. If that is wrong, {how_to_set('date_order', *others)}"
            )
    doubts = (_first(values, f"{fits[0].convert('v')} <> {o.convert('v')}") for o in fits[1:])
    doubt = next(filter(None, doubts), None)
    if fits[0].type in _NUMBERS and CURRENCY in fits[0].pattern:
        signs = _extracted(values, f"({CURRENCY})")
        if len(signs) > 1:
            return Evidence(notes=[f"{name} stays text, as it mixes {' and '.join(signs)}."])
    return Evidence(fits, doubt, notes + _unit_notes(name, values, fits[0]))


def settle(
    evidence: Mapping[str, Evidence], has_time: bool, habit: Convention | None = None
) -> tuple[dict[str, Spelling], list[str]]:
    """Choose each column's spelling. A column in doubt follows the table's other columns.

    `habit` is the decimal mark that the file's separator suggests.
    """
    sure = {name: e.fits[0] for name, e in evidence.items() if e.fits and not e.doubt}
    shown = {e.fits[0].convention for e in evidence.values() if len(e.fits) == 1}
    has_time = has_time or any(spelling.type in _TIMES for spelling in sure.values())
    chosen, notes = dict(sure), []
    for name, found in evidence.items():
        notes += found.notes
        if not found.doubt:
            continue
        backed = [fit for fit in found.fits if fit.convention in shown]
        if len(backed) == 1:
            chosen[name] = backed[0]
        elif found.fits[0].type in _NUMBERS:
            chosen[name] = next((f for f in found.fits if f.convention == habit), found.fits[0])
            notes.append(_decimal_note(name, found.doubt, chosen[name]))
        else:
            orders = " or ".join(str(fit.convention) for fit in found.fits)
            remedy = how_to_set("date_order", *(spelled(fit.convention) for fit in found.fits))
            problem = f"dates such as {found.doubt!r} could be {orders}. To settle it, {remedy}"
            if not has_time:
                raise DataError(f"In column {name}, {problem}")
            notes.append(say.OnTable(f"{name} stays text, as {problem}"))
    return chosen, notes


def value_sql(spelling: Spelling, column: str) -> str:
    sql = spelling.convert(column)
    return f"nullif(nullif({sql}, 'inf'), '-inf')" if spelling.type == "float" else sql


def convert_text_columns(
    table: pa.Table,
    options: ReadOptions,
    labels: Collection[str] = (),
    habit: Convention | None = None,
    has_time: bool = False,
) -> tuple[pa.Table, list[str]]:
    """Give text columns the types that they spell. Digits in `labels` stay text."""
    types = {field.name: column_type(field.type) for field in table.schema}
    encoded, evidence, cast = {}, {}, {}
    with connect() as connection:
        for name in (name for name, kind in types.items() if kind == "text"):
            sample = first_values(table[name])
            if sample and (likely := likely_spellings(sample, name in labels)):
                if plain := cast_plainly(table[name], sample, likely):
                    evidence[name], cast[name] = Evidence([plain[0]]), plain[1]
                    continue
                # Only the distinct values are parsed.
                codes = pc.dictionary_encode(table[name].cast(pa.large_string())).combine_chunks()
                values = connection.from_arrow(pa.table({"v": codes.dictionary}))
                encoded[name] = values, codes.indices
                evidence[name] = examine(name, values, likely, options.conventions)
        has_time = has_time or any(kind in _TIMES for kind in types.values())
        chosen, notes = settle(evidence, has_time, habit)
        for name, spelling in chosen.items():
            if name not in cast:
                values, indices = encoded[name]
                converted = values.project(value_sql(spelling, "v")).to_arrow_table()[0]
                cast[name] = converted.take(indices)
            table = table.set_column(list(types).index(name), name, cast[name])
    return table, notes


def first_values(column: pa.ChunkedArray) -> list[str]:
    head = column[:SAMPLE_ROWS]
    return list((column.drop_null()[:SAMPLE_ROWS] if head.null_count else head).to_pylist())


def _first(values: duckdb.DuckDBPyRelation, condition: str) -> str | None:
    rows = values.filter(condition).limit(1).fetchall()
    return rows[0][0] if rows else None


def _extracted(values: duckdb.DuckDBPyRelation, pattern: str) -> list[str]:
    parts = values.project(f"regexp_extract({trimmed('v')}, {quoted(pattern)}, 1)").distinct()
    return sorted(part for (part,) in parts.fetchall() if part)


def _without_far_fetched_years(
    values: duckdb.DuckDBPyRelation, fits: list[Spelling]
) -> list[Spelling]:
    """Drop a reading of 23/04/24 that takes the days for years, and so spans decades."""
    spans = ", ".join(
        f"year(max({fit.convert('v')})) - year(min({fit.convert('v')}))" for fit in fits
    )
    years = values.aggregate(spans).fetchall()[0]
    return [fit for fit, span in zip(fits, years, strict=True) if span < min(years) + 5]


def _months_unless_days(name: str, values: duckdb.DuckDBPyRelation) -> Evidence:
    """Jan-24 is a month if the months come round faster than the numbers do."""
    month = MONTH_AND_SHORT_YEAR.convert("v")
    counts = f"count(DISTINCT month({month})), year(max({month})) - year(min({month})), min(v)"
    months, years, example = values.aggregate(counts).fetchall()[0]
    if months > years + 1:
        return Evidence([MONTH_AND_SHORT_YEAR])
    problem = f"{example!r} could be a month and year, or a day with no year"
    return Evidence(notes=[f"{name} stays text, as {problem}. Write the years in full."])


def _overruled(name: str, fits: list[Spelling], told: Collection[Convention]) -> list[str]:
    """An option covers all columns, so one that cannot follow it is read its own way."""
    own = fits[0].convention
    same_kind = [c for c in told if own and c.startswith("decimal") == own.startswith("decimal")]
    if not same_kind or own in same_kind:
        return []
    return [f"{name} is read with {own}, as some of its values do not fit {same_kind[0]}."]


def _near_miss_notes(
    name: str, values: duckdb.DuckDBPyRelation, misfits: list[tuple[Spelling, str]]
) -> list[str]:
    counts = ", ".join(f"count({spelling.convert('v')})" for spelling, _ in misfits)
    total, *fitting = values.limit(10_000).aggregate(f"count(*), {counts}").fetchall()[0]
    spelling, misfit = misfits[fitting.index(max(fitting))]
    is_code = misfit.strip().isdecimal() and spelling.type in _NUMBERS
    is_rare = 2 * max(fitting) < total and not re.fullmatch(DAY_WORD_YEAR, trim(misfit))
    if is_code or spelling.type == "boolean" or is_rare:
        return []
    kind = "numbers" if spelling.type in _NUMBERS else "dates"
    return [f"{name} stays text, as {misfit[:40]!r} does not read like the {kind} in it."]


def _unit_notes(name: str, values: duckdb.DuckDBPyRelation, spelling: Spelling) -> list[str]:
    if ZONE in spelling.pattern and (zones := _extracted(values, f"{CLOCK}{ZONE}$")):
        if all(re.fullmatch(r"Z|UTC|GMT|[+-][0:]+", zone) for zone in zones):
            return [say.zone(name, "UTC")]
        return [say.zone(name, f"UTC{zones[0]}") if len(zones) == 1 else say.local_times(name)]
    if INFINITY in spelling.pattern and _extracted(values, f"^({INFINITY})$"):
        return [say.infinities(name)]
    if "%" in spelling.pattern and _extracted(values, "(%)"):
        return [f"Percentages in {name} are read as fractions, so 5% is 0.05."]
    return []


def _decimal_note(name: str, value: str, spelling: Spelling) -> str:
    other = "comma" if spelling.convention == "decimal point" else "point"
    is_grouped = ("," if other == "comma" else ".") in value
    reading = "a thousands mark" if is_grouped else f"a {spelling.convention}"
    return (
        f"Numbers in {name} such as {value!r} are read with {reading}. "
        f"If that is wrong, {how_to_set('decimal', other)}"
    )
