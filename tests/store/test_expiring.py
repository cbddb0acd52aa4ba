"""Expiry and atomicity of the shared key-value store."""

from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import func, select

from cds_service.store.database import Database, open_database
from cds_service.store.expiring import ExpiringStore
from cds_service.store.settings import StoreSettings
from cds_service.store.tables import expiring


def test_a_value_is_readable_until_it_expires_or_is_popped(database_url):
    store = ExpiringStore(open_database(StoreSettings.load()))
    store.put_value("a\0", b"first", ttl_seconds=60)
    store.put_value("a\0", b"\0second", ttl_seconds=60)
    store.put_value("expired", b"old", ttl_seconds=-1)

    assert [store.get_value("a\0"), store.pop_value("a\0"), store.get_value("a\0")] == [
        b"\0second"
    ] * 2 + [None]
    assert [store.get_value("expired"), store.pop_value("expired"), store.get_value("absent")] == [
        None
    ] * 3
    assert [store.claim_key("b", ttl_seconds) for ttl_seconds in (-1, 60, 60)] == [
        True,
        True,
        False,
    ]


def test_only_one_concurrent_claim_or_pop_succeeds(database_url):
    stores = [ExpiringStore(Database(database_url, timeout_seconds=20)) for _ in range(4)]
    with ThreadPoolExecutor(4) as executor:
        for key in map(str, range(10)):
            stores[0].put_value(f"value{key}", b"v", ttl_seconds=60)
            claims = executor.map(ExpiringStore.claim_key, stores, [key] * 4, [60] * 4)
            popped_values = executor.map(ExpiringStore.pop_value, stores, [f"value{key}"] * 4)
            assert (sum(claims), list(popped_values).count(b"v")) == (1, 1)


def test_expired_values_are_deleted(database_url):
    database = open_database(StoreSettings.load())
    ExpiringStore(database).put_value("expired", b"token", ttl_seconds=-1)
    ExpiringStore(database).put_value("live", b"token", ttl_seconds=60)

    with database.open_connection() as connection:
        assert connection.scalar(select(func.count()).select_from(expiring)) == 1
