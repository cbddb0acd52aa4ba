"""Adds the column that holds the current override key of feedback with a version 1 key."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("feedback", Column("converted_key", Text))
