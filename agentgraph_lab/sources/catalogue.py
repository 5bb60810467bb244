"""The tables of several inputs under names that do not clash."""

from collections import Counter
from dataclasses import replace

from agentgraph_lab.sources.base import TableInfo
from agentgraph_lab.sources.names import unique_names
from agentgraph_lab.sources.tables import Bundle, LoadedTable


class Catalogue:
    """A sheet's or a database table's name gets its input's before it only where it must.

    `tables` and `owners`, which gives each table's input, are by names in lower case.
    """

    def __init__(self, bundles: dict[str, Bundle]) -> None:
        self.bundles = bundles
        places = [(owner, own) for owner, bundle in bundles.items() for own in bundle.entries]
        counts = Counter((own or owner).lower() for owner, own in places)
        wanted = (
            f"{owner}_{own}" if own and counts[own.lower()] > 1 else own or owner
            for owner, own in places
        )
        names = dict(zip(places, unique_names(wanted), strict=True))
        self.infos: dict[str, TableInfo] = {}
        self.tables: dict[str, LoadedTable] = {}
        self.owners: dict[str, str] = {}
        for (owner, own), name in names.items():
            entry = bundles[owner].entries[own]
            links = (link for link in entry.foreign_keys if (owner, link.to) in names)
            self.infos[name] = TableInfo(
                name,
                dict(entry.table.columns),
                entry.origin,
                entry.table.notes,
                entry.key,
                tuple(replace(link, to=names[owner, link.to]) for link in links),
                is_view=entry.is_view,
                about_rows=entry.table.rows,
            )
            self.tables[name.lower()], self.owners[name.lower()] = entry.table, owner
