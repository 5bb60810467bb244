"""The files of a folder or a pattern: those that are alike as one table, the others as several."""

import os
import re
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path, PurePath

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.files.excel_file import read_sheets
from agentgraph_lab.sources.files.parquet_file import Footer, parquet_view
from agentgraph_lab.sources.files.part_names import path_columns, series
from agentgraph_lab.sources.files.parts import Part, stacked
from agentgraph_lab.sources.files.paths import matches, root_of, suffix_of, uncompressed
from agentgraph_lab.sources.files.readers import GROWTH, SUFFIXES, is_empty, kind_of, read_piece
from agentgraph_lab.sources.memory import Allowance
from agentgraph_lab.sources.names import plain_identifier, unique_names
from agentgraph_lab.sources.notes import OnTable, listed
from agentgraph_lab.sources.read_options import ReadOptions
from agentgraph_lab.sources.tables import Bundle, Entry, LoadedTable

MOST_FILES = 10_000
_MOST_SEEN = 10 * MOST_FILES
_MOST_TABLES = 500
# Hidden files, Spark's markers, and the lock that Excel leaves beside an open workbook.
_NOT_DATA = re.compile(r"\.|_[^=]*$|~\$")
_TABLE_FORMATS = {"_delta_log": "Delta", ".hoodie": "Hudi"}
# Tables as narrow as (id, name) are alike by chance.
_NARROW = 3


@dataclass(frozen=True)
class _Piece:
    """`name` is its path in the folder, and `stem` the same without the suffix."""

    name: str
    stem: PurePath
    content: Part | Footer

    @property
    def series(self) -> str:
        return "_".join(filter(None, (series(part) for part in self.stem.parts if "=" not in part)))


def files_in(place: Path) -> list[Path]:
    """Data files, by their suffixes. Where none has a known one, a pattern's matches all count."""
    if place.is_dir():
        found, loose = _walk(place), []
    else:
        root = root_of(place)
        _refuse_table_formats(root)
        matched = [
            path
            for path in matches(place)
            if not any(map(_NOT_DATA.match, path.relative_to(root).parts))
        ]
        loose = [path for path in matched if path.is_file()]
        found = loose + [file for path in matched if path.is_dir() for file in _walk(path)]
    # Hive writes its pieces without a suffix.
    pieces = (f for f in found if re.fullmatch(r"part-[^.]*|\d{6}_\d+", f.name))
    files = {file for file in found if suffix_of(file) in SUFFIXES}.union(pieces) or set(loose)
    if len(files) > MOST_FILES:
        raise DataError(
            f"{place} has {len(files):,} data files; the limit is {MOST_FILES:,}. "
            "Pass a narrower folder or pattern, or merge them."
        )
    return sorted(files)


def load_folder(place: Path, files: list[Path], options: ReadOptions) -> Bundle:
    if not files:
        raise DataError(
            f"{place} holds no CSV, Excel, JSON, Parquet or Arrow file. For other names, pass a "
            "pattern such as *.txt, and pass a database by its own path."
        )
    root = root_of(place)
    title = place.name if place == root else f"{root.name}/{place.relative_to(root).as_posix()}"
    pieces, empty = _pieces(root, files, options, title)
    if not pieces:
        raise DataError(f"The files of {title} have no rows. Pass files that hold data.")
    groups = _groups(pieces, title)
    names = unique_names(_name(group, root) for group in groups) if len(groups) > 1 else [""]
    entries = {}
    for name, group in zip(names, groups, strict=True):
        table = _table(group, options, title)
        own = [piece.name for piece in group]
        notes = [f"{len(own):,} files are read as one table, from {own[0]}."] if own[1:] else []
        notes += [f"There are no rows in {listed(empty)}."] if empty else []
        table = replace(table, notes=(*map(OnTable, notes), *table.notes))
        entries[name] = Entry(table, own[0] if len(own) == 1 else f"{len(own):,} files of {title}")
    return Bundle(entries)


def _walk(folder: Path) -> list[Path]:
    found, seen = [], 0
    for parent, folders, names in os.walk(folder):
        _refuse_table_formats(Path(parent), folders)
        folders[:] = [name for name in folders if not _NOT_DATA.match(name)]
        found += [Path(parent, name) for name in names if not _NOT_DATA.match(name)]
        if (seen := seen + len(names) + 1) > _MOST_SEEN:
            raise DataError(f"{folder} has over {_MOST_SEEN:,} files. Pass a narrower folder.")
    return found


def _refuse_table_formats(folder: Path, inside: list[str] | None = None) -> None:
    names = [*_TABLE_FORMATS, "metadata"]
    inside = [name for name in names if (folder / name).is_dir()] if inside is None else inside
    kind = next((kind for name, kind in _TABLE_FORMATS.items() if name in inside), None)
    if "metadata" in inside and any(folder.glob("metadata/*.metadata.json")):
        kind = "Iceberg"
    if kind:
        raise DataError(
            f"{folder} is a {kind} table, whose files also hold deleted and earlier rows. "
            "Open it with Spark or its own library, and pass the frame."
        )


def _pieces(
    root: Path, files: list[Path], options: ReadOptions, title: str
) -> tuple[list[_Piece], list[str]]:
    sizes = {file: file.stat().st_size if file.exists() else 0 for file in files}
    kinds = {file: kind_of(file) for file in files if sizes[file]}
    Allowance(title, GROWTH).take(sum(sizes[f] for f, kind in kinds.items() if kind != "parquet"))
    allowance, pieces = Allowance(title, GROWTH), []
    for file, kind in kinds.items():
        name = file.relative_to(root)
        stem = uncompressed(name).with_suffix("")
        if kind != "workbook":
            content = read_piece(file, kind, options, allowance)
            pieces += [] if is_empty(content) else [_Piece(name.as_posix(), stem, content)]
            continue
        sheets, notes = read_sheets(file, options)
        for sheet, part in sheets.items():
            allowance.take(part.rows.nbytes)
            content = replace(part, notes=[*notes, *part.notes])
            if len(sheets) == 1:
                pieces.append(_Piece(name.as_posix(), stem, content))
            else:
                pieces.append(_Piece(f"{name.as_posix()} ({sheet})", stem / sheet, content))
    read = {piece.name.partition(" (")[0] for piece in pieces}
    names = (file.relative_to(root) for file in files if not file.name.startswith("part-"))
    return pieces, [n.as_posix() for n in names if n.as_posix().partition(" (")[0] not in read]


def _groups(pieces: list[_Piece], title: str) -> list[list[_Piece]]:
    """First by a series of names with nearly the same columns, then by the very same columns."""
    by_series: dict[str, list[list[_Piece]]] = {}
    for piece in pieces:
        known = by_series.setdefault(piece.series, [])
        group = next((g for g in known if _shared(g[-1], piece) >= 0.5), None)
        if group is None:
            known.append([piece])
        else:
            group.append(piece)
    runs = [group for known in by_series.values() for group in known]
    is_one_kind = len({run[0].content.columns for run in runs}) == 1
    by_columns: dict[object, list[_Piece]] = {}
    for place, run in enumerate(runs):
        columns = run[0].content.columns
        key = columns if is_one_kind or len(columns) > _NARROW else place
        by_columns.setdefault(key, []).extend(run)
    groups = list(by_columns.values())
    if len(groups) > _MOST_TABLES:
        raise DataError(f"{title} holds over {_MOST_TABLES} unlike files. Pass a narrower folder.")
    for one, other in combinations((group[0] for group in groups), 2):
        ours, theirs = one.content.columns, other.content.columns
        if _shared(one, other) >= 0.7 and len(ours & theirs) > _NARROW:
            raise DataError(
                f"{one.name} and {other.name} have the same columns except "
                f"{listed(sorted(ours ^ theirs))}, so they may be one table or two. Give them the "
                "same columns, or name each table with its own path or pattern."
            )
    return groups


def _shared(one: _Piece, other: _Piece) -> float:
    ours, theirs = one.content.columns, other.content.columns
    return len(ours & theirs) / len(ours | theirs)


def _name(group: list[_Piece], root: Path) -> str:
    first = group[0]
    if len(group) == 1 and series(first.stem.name):
        return plain_identifier(first.stem.name)
    common = os.path.commonprefix([piece.series.split("_") for piece in group])  # noqa: RUF071
    return plain_identifier("_".join(dict.fromkeys(common)) or root.name)


def _table(group: list[_Piece], options: ReadOptions, title: str) -> LoadedTable:
    stems: dict[PurePath, str] = {}
    for piece in group:
        if (twin := stems.setdefault(piece.stem, piece.name)) != piece.name:
            raise DataError(
                f"{twin} and {piece.name} may hold the same rows. Pass a pattern for one kind, "
                f"such as *{PurePath(twin).suffix}."
            )
    labels = path_columns(list(stems))
    contents = {piece.name: piece.content for piece in group}
    footers = {name: c for name, c in contents.items() if isinstance(c, Footer)}
    if len(footers) == len(contents):
        return parquet_view(footers, labels, options)
    allowance = Allowance(title, GROWTH)
    parts = {n: c.loaded(allowance) if isinstance(c, Footer) else c for n, c in contents.items()}
    if len(parts) == 1 and not labels:
        return parts[group[0].name].table(options)
    return stacked(parts, labels, options)
