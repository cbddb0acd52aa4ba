"""Creates the tables for the card log, feedback and expiring values."""

from alembic import op
from sqlalchemy import Column, Double, LargeBinary, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "expiring",
        Column("key", Text, primary_key=True),
        Column("value", LargeBinary, nullable=False),
        Column("expires", Double, nullable=False, index=True),
    )
    op.create_table(
        "calls",
        Column("id", Text, primary_key=True),
        Column("at", Double, nullable=False, index=True),
        Column("issuer", Text, nullable=False),
        Column("service", Text, nullable=False),
        Column("code_version", Text, nullable=False),
        Column("content_version", Text, nullable=False),
        Column("hook_instance", Text),
        Column("clinician", Text),
        Column("patient", Text),
        Column("inputs", LargeBinary),
    )
    op.create_table(
        "cards",
        Column("uuid", Text, primary_key=True),
        Column("call", Text, nullable=False),
        Column("at", Double, nullable=False, index=True),
        Column("finding", Text, nullable=False),
        Column("indicator", Text, nullable=False),
        Column("state", Text, nullable=False),
        Column("body", Text, nullable=False),
    )
    op.create_table(
        "feedback",
        Column("id", Text, primary_key=True),
        Column("issuer", Text, nullable=False),
        Column("card", Text, nullable=False, index=True),
        Column("audience", Text, nullable=False, index=True),
        Column("outcome", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("received", Double, nullable=False, index=True),
        Column("suggestions", Text),
        Column("reason_system", Text),
        Column("reason", Text),
        Column("comment", Text),
    )
