"""Gives each table the columns, and the times, that it reaches through many-to-one joins."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import msgspec
import pandas as pd
from sqlglot import exp

from agentgraph_lab.knowledge.domain import ColumnMeaning, Join
from agentgraph_lab.knowledge.joins.checks import Checks
from agentgraph_lab.knowledge.joins.rewriting import with_joins
from agentgraph_lab.knowledge.profiling.time_axes import dates_an_event
from agentgraph_lab.knowledge.schema import Column, Hop, Reach, Schema, Table, TimeAxis
from agentgraph_lab.knowledge.sql import column, parse, select, sql
from agentgraph_lab.sources.names import names_a_code, vocabulary, words
from agentgraph_lab.sources.render import to_sql

MOST_HOPS = 4
MOST_TABLES = 24
_NAMES = ("name", "title", "label")
_PERSONAL = vocabulary("address street postal zip phone fax email mail url password first")
_NEARLY_ALL = 0.9

Path = tuple[Hop, ...]


class Reacher:
    """`schema` has only the tables' own columns."""

    def __init__(self, checks: Checks, schema: Schema, joins: Sequence[Join]) -> None:
        self.checks, self.schema = checks, schema
        self.joins: dict[str, list[Join]] = defaultdict(list)
        for join in joins:
            self.joins[join.table].append(join)

    def widened(self, table: Table, named_times: Collection[str] = ()) -> Table:
        """`named_times` are columns by which a workspace dates the table's rows."""
        far = [found for path in self._paths(table) for found in self._columns(table, path)]
        uses = Counter(found.name.casefold() for found in (*table.columns.values(), *far))
        columns = dict(table.columns)
        for found in far:
            assert found.reach
            is_clear = uses[found.name.casefold()] == 1 and found.name.lower() not in _NAMES
            name = found.name if is_clear else f"{found.reach.alias}.{found.name}"
            columns.setdefault(name, replace(found, name=name))
        table = replace(table, columns=columns, joins=tuple(self.joins[table.name]))
        times = (*table.times, *self._times(table, named_times))
        dating = {name for axis in times for name in axis.columns}
        kept = {
            name: found if name in dating or not found.reach else _off_the_calendar(found, table)
            for name, found in columns.items()
        }
        return replace(table, columns=kept, times=times)

    def _paths(self, table: Table) -> list[Path]:
        """The shortest ways to each table. There are two to airports, by origin and by dest."""
        paths: list[Path] = []
        frontier: list[Path] = [()]
        seen, aliases = {table.name}, {table.name.casefold()}
        for _ in range(MOST_HOPS):
            steps = [
                (path, join)
                for path in frontier
                for join in self.joins[path[-1].join.to if path else table.name]
                if join.to not in seen
            ][: MOST_TABLES - len(paths)]
            ways = Counter(join.to for _, join in steps)
            frontier = []
            for path, join in steps:
                alias = join.to if ways[join.to] == 1 else _role_name(path, join)
                while alias.casefold() in aliases:
                    alias += "_"
                aliases.add(alias.casefold())
                frontier.append((*path, Hop(alias, join, self.checks.match(join))))
            paths += frontier
            seen |= ways.keys()
        return paths

    def _columns(self, table: Table, path: Path) -> Iterator[Column]:
        far, last = self.schema[path[-1].join.to], path[-1].join
        links = {name for join in self.joins[far.name] for name in join.columns}
        label, found = _label(far, last.to_columns), 1.0
        for hop in path:
            found *= hop.match.rate
        for known in far.columns.values():
            if known.name in last.to_columns:
                continue
            reach = Reach(path, known.name)
            present = found * (1 - known.nulls / max(far.rows, 1))
            role = known.role
            if known.meaning.role is None:
                # A link that has no name to stand for it, such as a country's code, is a label.
                is_link = known.name in links and (known.type != "text" or names_a_code(known.name))
                # Joined on place and time, a weather report's hour is the flight's own.
                restates = len(last.columns) > 1 and known.name in self.schema[last.table].columns
                hidden = is_link or _singles_out(known, far) or (restates and role == "dimension")
                role = "dimension" if known is label else "other" if hidden else role
            yield replace(
                known,
                role="other" if role in ("id", "text") else role,
                distinct=min(known.distinct, table.rows - reach.repeats),
                nulls=round(table.rows * (1 - present)),
                meaning=_called(known, far) if known is label else known.meaning,
                edges=known.edges if role == "measure" else (),
                reach=reach,
                names_rows=known is label,
            )

    def _times(self, table: Table, named: Collection[str]) -> list[TimeAxis]:
        """Those that the workspace names; else, for want of its own, the nearest event's."""
        wanted = {found.name for name in named if (found := table.column_named(name))}
        local = {(c.reach.alias, c.reach.column): n for n, c in table.columns.items() if c.reach}
        offers = []
        for alias, path in table.paths.items():
            far, last = self.schema[path[-1].join.to], path[-1].join
            for axis in far.times:
                if all((alias, name) in local for name in axis.columns):
                    moved = _renamed(axis, {name: local[alias, name] for name in axis.columns})
                    likely = dates_an_event(axis) or len(last.columns) > 1
                    offers.append(((len(path), -far.rows, alias), likely, moved))
        chosen = [axis for _, _, axis in offers if wanted.intersection(axis.columns)]
        if not table.times:
            nearest = min((rank for rank, likely, _ in offers if likely), default=None)
            chosen += [axis for rank, _, axis in offers if rank == nearest and axis not in chosen]
        return [spanned for axis in chosen if (spanned := self._spanned(table, axis))]

    def _spanned(self, table: Table, axis: TimeAxis) -> TimeAxis | None:
        """A calendar table runs on for years after the last row that refers to it."""
        time = parse(axis.sql)
        ends = {
            end: sql(f"CAST({function}($time) AS TIMESTAMP)", time=time)
            for end, function in (("first", "MIN"), ("last", "MAX"))
        }
        tree = with_joins(select(table.name, ends), {**self.schema, table.name: table})
        if (question := to_sql(tree)) not in self.checks.known:
            self.checks.known[question] = tuple(self.checks.frame(tree).iloc[0])
        first, last = self.checks.known[question]
        if pd.isna(first):
            return None
        return replace(axis, first=first.to_pydatetime(), last=last.to_pydatetime())


def _role_name(path: Path, join: Join) -> str:
    """`dest_airports`, or `stores_regions` for the regions that are reached through stores."""
    role = [word for word in words(join.columns[0]) if not names_a_code(word)]
    if not role or join.to.casefold().startswith("".join(role)[:-1] or "?"):
        return f"{path[-1].alias}_{join.to}" if path else join.to
    repeats_table = join.to.casefold().startswith(role[-1][:-1] or "?")
    return "_".join([*(role[:-1] if repeats_table else role), join.to])


def _label(far: Table, key: tuple[str, ...]) -> Column | None:
    """The column by which people know the table's rows."""
    own = {*words(far.name), *(word.removesuffix("s") for word in words(far.name))}
    texts = [c for c in far.columns.values() if c.type == "text" and c.name not in key]
    unique = [c for c in texts if c.distinct >= _NEARLY_ALL * far.rows and c.role != "time"]
    for endings in (_NAMES, own):
        for known in unique:
            parts = words(known.name)
            if parts and parts[-1] in endings and not _PERSONAL.intersection(parts):
                return known
    return None


def _called(label: Column, far: Table) -> ColumnMeaning:
    """Another word for genres is another word for a genre's name."""
    synonyms = (*label.meaning.synonyms, *far.synonyms)
    return msgspec.structs.replace(label.meaning, synonyms=synonyms)


def _singles_out(known: Column, far: Table) -> bool:
    """A phone number is one more id, even in a table too short for the profile to tell."""
    is_personal = not _PERSONAL.isdisjoint(words(known.name)[-2:])
    is_varied = 2 * known.distinct > far.rows - known.nulls
    return is_personal and is_varied and known.type == "text" and known.role == "dimension"


def _off_the_calendar(known: Column, table: Table) -> Column:
    """The year in which a plane was built describes it. The month of a weather report does not."""
    if known.role != "time_part":
        return known
    assert known.reach
    alias = known.reach.alias
    parts = [c for c in table.columns.values() if c.reach and c.reach.alias == alias]
    is_alone = sum(c.role == "time_part" for c in parts) == 1 and known.type != "text"
    is_year = is_alone and known.distinct > 2 and "year" in words(known.reach.column)
    return replace(known, role="dimension" if is_year else "other")


def _renamed(axis: TimeAxis, names: dict[str, str]) -> TimeAxis:
    def rename(node: exp.Expr) -> exp.Expr:
        return column(names[node.name]) if isinstance(node, exp.Column) else node

    return replace(
        axis,
        label=names.get(axis.label, axis.label),
        sql=to_sql(parse(axis.sql).transform(rename)),
        columns=tuple(names.values()),
    )
