"""Migrates a database to the current schema revision."""

from pathlib import Path

from sqlalchemy import Connection, column, inspect, select, table
lazy from alembic import command, config, util

from cds_service.store.tables import REVISION

MIGRATIONS_DIRECTORY = Path(__file__).parent / "migrations"
_alembic_version = table("alembic_version", column("version_num"))


class IncompatibleDatabaseError(Exception):
    """The schema or encoding is unsupported. The message is safe to show and log."""


def migrate_schema(connection: Connection) -> None:
    """Upgrades to `REVISION`. The caller holds a transaction that locks out other processes."""
    if inspect(connection).has_table(_alembic_version.name):
        current_revision = connection.scalar(select(_alembic_version))
        if current_revision == REVISION:
            return
    alembic_config = config.Config(attributes={"connection": connection})
    alembic_config.set_main_option("script_location", str(MIGRATIONS_DIRECTORY).replace("%", "%%"))
    try:
        command.upgrade(alembic_config, "head")
    except util.CommandError:
        raise IncompatibleDatabaseError(
            "its schema revision is unknown: a later release or another program created it"
        ) from None
