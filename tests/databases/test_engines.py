import sqlite3
from types import SimpleNamespace

import pytest
import sqlalchemy
from database_servers import connect
from sqlalchemy import create_engine, event, text

from agentgraph_lab.errors import DataError, QueryRefused
from agentgraph_lab.sources import open_source


def engine_of(db, **options):
    return create_engine(db.url.replace("://", db.pick("+psycopg://", "+pymysql://")), **options)


def test_the_engine_and_its_open_transaction_are_left_as_they_were(db):
    engine = engine_of(db, pool_size=1, max_overflow=0)
    with engine.connect() as connection:
        connection.execute(text("INSERT INTO items VALUES (4, 'd')"))
        before = engine.pool.status()
        for data in (engine, connection, engine.url):
            source = open_source(data)
            assert len(source.run("SELECT * FROM items").frame) == 3
            source.close()
        assert engine.pool.status() == before
        connection.execute(text("INSERT INTO items VALUES (5, 'e')"))
        connection.commit()
    assert db.execute("SELECT COUNT(*) FROM items") == [(5,)]
    engine.dispose()
    db.soon(lambda: not db.sessions())


def test_the_engines_listeners_and_options_apply(db):
    other = f"{db.name}_b"
    db.execute(
        f"CREATE SCHEMA {other}",
        f"CREATE TABLE {other}.items AS SELECT 7 AS id",
        f"CREATE TABLE {other}.more AS SELECT 8 AS id",
    )
    engine, switch = engine_of(db), db.pick("SET search_path =", "USE")
    event.listen(engine, "connect", lambda raw, _: raw.cursor().execute(f"{switch} {other}"))
    assert open_source(engine).run("SELECT id FROM items").frame.id.tolist() == [7]
    assert list(open_source(engine.execution_options(tables=["more"])).tables) == ["more"]


def test_an_engine_around_one_connection_is_refused_and_stays_open(db):
    with connect(db.url) as own:
        with pytest.raises(DataError, match="one connection only"):
            open_source(engine_of(db, creator=lambda: own))
        own.cursor().execute("DELETE FROM items")


def test_an_engine_of_another_kind_is_refused():
    module = SimpleNamespace(paramstyle="qmark", version="5.0.0", Cursor=object)
    engine = create_engine("mssql+pyodbc://ann:zq@127.0.0.1:9/shop?driver=x", module=module)
    with pytest.raises(DataError, match=r"is for mssql.*pd\.read_sql") as caught:
        open_source(engine)
    assert "zq" not in str(caught.value)


@pytest.mark.parametrize(
    ("url", "options"),
    [
        ("sqlite://", {}),
        ("sqlite://", {"poolclass": sqlalchemy.StaticPool}),
        ("sqlite:///a.db", {}),
    ],
)
def test_sqlite_engines(url, options):
    engine = create_engine(url, **options)
    with engine.connect() as connection:
        connection.execute(text("CREATE TABLE items AS SELECT 1 AS id"))
        connection.commit()
        first = open_source(engine)
        before = first.fingerprint
        assert first.run("SELECT id FROM items").frame.id.tolist() == [1]
        assert open_source(connection).fingerprint == before
        with pytest.raises(QueryRefused):
            first.run("DELETE FROM items")
        connection.execute(text("INSERT INTO items VALUES (2)"))
        open_source(engine)
        connection.commit()
    second = open_source(engine)
    assert second.run("SELECT id FROM items").frame.id.tolist() == [1, 2]
    assert second.fingerprint != before


def test_an_empty_or_missing_sqlite_database_is_named(tmp_path):
    with pytest.raises(DataError, match="no tables"):
        open_source(create_engine("sqlite://", creator=lambda: sqlite3.connect(":memory:")))
    with pytest.raises(DataError, match="no file"):
        open_source(create_engine("sqlite:///absent.db"))
    assert not (tmp_path / "absent.db").exists()
