"""Is a change in one genre of Chinook found through the joins, and is noise left alone?

Invoice dates are shuffled first, so that the years differ only by chance. The planted changes are
synthetic: in 2023, each line of one of the four largest genres sells three copies instead of one.
"""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
from common import arguments, causes, share

QUESTION = "Why did revenue change in 2023?"
LARGEST_GENRES = ("Rock", "Latin", "Metal", "Alternative & Punk")


def shuffled(tables: dict[str, pd.DataFrame], rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    invoices = tables["Invoice"]
    return tables | {"Invoice": invoices.assign(InvoiceDate=rng.permutation(invoices.InvoiceDate))}


def planted(tables: dict[str, pd.DataFrame], genre: str) -> dict[str, pd.DataFrame]:
    lines, invoices, genres = tables["InvoiceLine"], tables["Invoice"], tables["Genre"]
    tracks = tables["Track"].merge(genres[genres.Name == genre], on="GenreId").TrackId
    dated = invoices.InvoiceId[invoices.InvoiceDate.str.startswith("2023")]
    hit = lines.TrackId.isin(tracks) & lines.InvoiceId.isin(dated)
    return tables | {"InvoiceLine": lines.assign(Quantity=np.where(hit, 3, lines.Quantity))}


def main() -> None:
    options = arguments(__doc__, trials=40)
    path = (options.data / "tables-chinook" / "chinook.sqlite").resolve()
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
        names = ("InvoiceLine", "Invoice", "Customer", "Track", "Genre", "Album", "Artist")
        tables = {name: pd.read_sql(f"SELECT * FROM {name}", connection) for name in names}
    rng, found, alarms = np.random.default_rng(options.seed), 0, 0
    for trial in range(options.trials):
        quiet, genre = shuffled(tables, rng), LARGEST_GENRES[trial % len(LARGEST_GENRES)]
        noise = list(causes(QUESTION, quiet).subject)
        named = list(causes(QUESTION, planted(quiet, genre)).subject)
        alarms += bool(noise)
        found += named[:1] == [{"Genre.Name": genre}]
        if options.verbose:
            print(f"{genre}: {named}; with nothing planted: {noise}", flush=True)
    share("The planted genre comes first", found, options.trials)
    share("With nothing planted, a cause is named", alarms, options.trials)


if __name__ == "__main__":
    main()
