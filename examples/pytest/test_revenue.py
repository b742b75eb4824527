"""An application's test with seedbed's factory. In examples/, run `pytest`."""

import sqlite3
from pathlib import Path

import pytest


def revenue(connection, city):
    """The code under test."""
    query = """SELECT coalesce(sum(total), 0) FROM orders JOIN customers ON customers.id = customer_id
               WHERE city = ? AND status = 'shipped'"""
    return connection.execute(query, [city]).fetchone()[0]


@pytest.fixture(scope="session")
def seedbed_url(tmp_path_factory):
    """Stands for your migrations. With DATABASE_URL set, this fixture is not needed."""
    path = tmp_path_factory.mktemp("shop") / "shop.db"
    sqlite3.connect(path).executescript((Path(__file__).parents[1] / "shop.sql").read_text()).close()
    return str(path)


@pytest.fixture
def connection(seedbed_url):
    connection = sqlite3.connect(seedbed_url)
    yield connection
    connection.rollback()
    connection.close()


def test_revenue_counts_a_citys_shipped_orders(factory, connection):
    order = factory.make(connection, "orders", {"status": "shipped", "customer_id": {"city": "Graz"}, "order_items": 3})
    factory.make(connection, "orders", {"status": "cancelled", "customer_id": order["customer_id"], "order_items": 1})

    lines = sum(item["quantity"] * item["price"] for item in order["order_items"])
    assert revenue(connection, "Graz") == pytest.approx(lines)


def test_the_last_tests_rows_are_gone(connection):
    assert revenue(connection, "Graz") == 0
