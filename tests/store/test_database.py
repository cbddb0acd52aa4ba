"""Batch inserts, and errors that contain no row values."""

import traceback

import pytest
from sqlalchemy import event, insert, select

from cds_service.store.database import Database, StoreError
from cds_service.store.tables import expiring


def build_row(key, value=b""):
    return {"key": key, "value": value, "expires": 1.0}


def test_a_batch_is_one_statement_that_skips_duplicates_and_replaces_nul(database_url):
    database = Database(database_url, timeout_seconds=20)
    database.insert_rows(expiring, [build_row("a", b"first")], is_durable=False)
    statements = []

    def record_statement(connection, cursor, statement, *_):
        statements.append(statement)

    with database.open_connection() as connection:
        event.listen(connection.engine, "before_cursor_execute", record_statement)
    rows = [build_row("a", b"second"), build_row("b\0"), build_row("b\0")]
    database.insert_rows(expiring, rows, is_durable=True)

    [statement] = [statement for statement in statements if statement.startswith("INSERT")]
    assert statement.count("), (") == len(rows) - 1
    stored_rows = database.fetch_rows(select(expiring.c["key", "value"]), {})
    assert dict(stored_rows) == {"a": b"first", "b\ufffd": b""}


def test_a_failed_statement_puts_no_row_value_in_the_traceback_or_the_log(database_url, caplog):
    database = Database(database_url, timeout_seconds=20)
    row = build_row("patient-marker")
    database.execute_write(insert(expiring), row)

    with pytest.raises(StoreError) as error_info:
        database.execute_write(insert(expiring), row)

    assert "The database is unavailable" in caplog.text
    assert row["key"] not in "".join(traceback.format_exception(error_info.value)) + caplog.text
