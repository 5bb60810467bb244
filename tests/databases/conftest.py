import time
import uuid
from urllib.parse import urlsplit

import database_servers as servers
import pandas as pd
import pytest

ITEMS = pd.DataFrame({"id": [1, 2, 3], "label": ["50% off", ":name", "O'Brien; \\"]})


class Database:
    """A database of the test's own, seen as its administrator sees it."""

    def __init__(self, kind, frames=None):
        self.kind, self.url = kind, servers.loaded(kind, frames)
        self.name, self.port = urlsplit(self.url).path[1:], urlsplit(self.url).port

    def execute(self, *statements):
        return servers.execute(self.url, *statements)

    def pick(self, postgres, mysql):
        return postgres if self.kind == "postgres" else mysql

    def reader(self, *grants, password="r3ad"):
        """The URL of a new user who may select only these, such as `(a, b) ON items`."""
        user = f"reader_{uuid.uuid4().hex[:8]}"
        secret = self.pick("PASSWORD", "IDENTIFIED BY")
        self.execute(
            f"CREATE USER {user} {secret} '{password}'",
            *(f"GRANT SELECT {grant} TO {user}" for grant in grants),
        )
        return servers.url_of(self.kind, self.port, self.name, user, password)

    def sessions(self):
        """What each other connection to it is running, or `None`."""
        query = self.pick(
            "SELECT CASE WHEN state <> 'idle' THEN query END FROM pg_stat_activity WHERE "
            "datname = current_database() AND pid <> pg_backend_pid() AND leader_pid IS NULL",
            "SELECT info FROM information_schema.processlist "
            "WHERE db = DATABASE() AND id <> CONNECTION_ID()",
        )
        return [running for (running,) in self.execute(query)]

    @staticmethod
    def soon(condition, seconds=20):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)


@pytest.fixture(scope="module")
def new_database(database_kind):
    return lambda frames=None: Database(database_kind, frames)


@pytest.fixture
def db(new_database):
    return new_database({"items": ITEMS})


@pytest.fixture(autouse=True)
def no_other_passwords(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in ("PGPASSWORD", "MYSQL_PWD", "DATABASE_URL"):
        monkeypatch.delenv(name, raising=False)
