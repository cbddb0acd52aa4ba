"""The schema. Times are seconds since the epoch. A change here needs a migration."""

from sqlalchemy import Column, Double, LargeBinary, MetaData, Table, Text

REVISION = "0002"
metadata = MetaData()

expiring = Table(
    "expiring",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", LargeBinary, nullable=False),
    Column("expires", Double, nullable=False, index=True),
)

# For a call that produced no card, the nullable columns are NULL: its row is only counted.
calls = Table(
    "calls",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", Double, nullable=False, index=True),
    Column("issuer", Text, nullable=False),
    Column("service", Text, nullable=False),
    Column("code_version", Text, nullable=False),
    Column("content_version", Text, nullable=False),
    Column("hook_instance", Text),
    Column("clinician", Text),
    Column("patient", Text),
    # JSON, compressed with zlib: about 20:1 for a long chart.
    Column("inputs", LargeBinary),
)

cards = Table(
    "cards",
    metadata,
    Column("uuid", Text, primary_key=True),
    Column("call", Text, nullable=False),
    Column("at", Double, nullable=False, index=True),
    Column("finding", Text, nullable=False),
    Column("indicator", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("body", Text, nullable=False),
)

# No foreign key: feedback may arrive before another process has logged its card.
feedback = Table(
    "feedback",
    metadata,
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
    # The current override key, once a hook call has matched the version 1 key in `card`.
    Column("converted_key", Text),
)
