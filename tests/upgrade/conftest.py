"""Fixtures that create an `Installation` from the stored files."""

import shutil

import psycopg
import pytest

from tests.support.postgres import start_postgres
from tests.upgrade.support import ANONYMOUS_TIMESTAMP, STORED, Installation


@pytest.fixture(scope="session")
def postgresql():
    with start_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def create_installation(request, tmp_path_factory):
    """Returns a function that copies the stored files, because opening a database migrates it.

    `database` is a directory name in `expected/`. With `empty`, only the database differs.
    """

    def copy_installation(database="sqlite", *, empty=False):
        directory = tmp_path_factory.mktemp("upgrade")
        shutil.copytree(STORED, directory, dirs_exist_ok=True)
        file_name = "empty.db" if empty else "cds.db"
        match database:
            case "sqlite":
                url = f"sqlite:///{file_name}"
                return Installation(directory, database_url=url, timestamp=ANONYMOUS_TIMESTAMP)
            case "authenticated-sqlite":
                return Installation(directory, database_url=f"sqlite:///authenticated/{file_name}")
            case "authenticated-postgresql":
                url = request.getfixturevalue("postgresql").create_database()
                if not empty:
                    with psycopg.connect(url) as connection:
                        connection.execute((STORED / "authenticated/postgresql.sql").read_bytes())
                return Installation(directory, database_url=url)
        raise ValueError(f"Unknown database: {database!r}")

    return copy_installation


@pytest.fixture
def installation(create_installation):
    return create_installation()
