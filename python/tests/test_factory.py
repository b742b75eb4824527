import datetime
import decimal
import itertools
import multiprocessing
import subprocess
import sys
import urllib.parse
import uuid

import psycopg
import pymysql
import pytest
import seedbed
import sqlalchemy
from conftest import connect, run
from sqlalchemy.orm import Session


def count(connection, rows):
    cursor = connection.cursor()
    cursor.execute(f"SELECT count(*) FROM {rows}")
    return cursor.fetchone()[0]


def use(factory, connection):
    """Leaves one team's rows in the connection's transaction, after two calls that fail."""
    user = factory.make(connection, "users", {"email": "100%'s@example.com"})
    ticket = factory.make(connection, "tickets", {"reporter_id": user["id"], "status": "assigned", "charges": 2})
    assert (user["email"], ticket["team_id"], len(ticket["charges"])) == ("100%'s@example.com", user["team_id"], 2)
    assert "_seedbed" not in ticket
    with pytest.raises(seedbed.Error, match="status"):
        factory.make(connection, "tickets", {"status": "lost"})
    with pytest.raises(seedbed.Error, match="refuses a row of users"):
        factory.make(connection, "users", {"email": user["email"]})
    assert factory.build(connection, "tickets", {"reporter_id": user["id"]})["team_id"] == user["team_id"]


def test_rows_stay_in_the_callers_transaction(url):
    connection = connect(url)
    use(seedbed.Factory(url), connection)
    assert (count(connection, "teams"), run(url, "SELECT count(*) FROM teams")) == (1, 0)
    connection.rollback()
    assert count(connection, "teams") == 0


def test_without_a_transaction_a_failed_call_leaves_nothing(url):
    use(seedbed.Factory(url), connect(url, autocommit=True))
    assert run(url, "SELECT count(*) FROM teams") == 1


@pytest.mark.parametrize("opening", [Session, sqlalchemy.Engine.connect])
@pytest.mark.parametrize("ending", ["commit", "rollback"])
def test_sqlalchemy(url, opening, ending):
    own = url.replace("postgres:", "postgresql+psycopg:").replace("mysql:", "mysql+pymysql:")
    engine = sqlalchemy.create_engine(own.replace("sqlite:", "sqlite:///"))
    with opening(engine) as session:
        use(seedbed.Factory(url), session)
        getattr(session, ending)()
    assert run(url, "SELECT count(*) FROM teams") == (1 if ending == "commit" else 0)


def test_django(url, engine):
    import django
    from django.conf import settings
    from django.db import connections, transaction

    if not settings.configured:
        pymysql.version_info = (2, 2, 1, "final", 0)
        pymysql.install_as_MySQLdb()
        settings.configure()
        django.setup()
    at = urllib.parse.urlsplit(url)
    own = {
        "ENGINE": "django.db.backends." + {"postgres": "postgresql", "sqlite": "sqlite3"}.get(engine, engine),
        "NAME": at.path if engine == "sqlite" else at.path[1:],
        "HOST": at.hostname,
        "PORT": at.port,
        "USER": at.username,
        "PASSWORD": at.password or "",
    }
    connections.settings[engine] = connections.configure_settings({"default": own})["default"]
    with transaction.atomic(using=engine):
        use(seedbed.Factory(url), connections[engine])
        assert count(connections[engine], "teams") == 1
        transaction.set_rollback(True, using=engine)
    assert run(url, "SELECT count(*) FROM users") == 0


def test_values_go_and_come_in_pythons_own_types(new_database):
    values = {
        "id": uuid.uuid4(),
        "big": 2**62 + 1,
        "price": decimal.Decimal("12345678901234567.89"),
        "day": datetime.date(2020, 2, 29),
        "at": datetime.datetime(2020, 1, 1, 12, 0, 0, 5, datetime.timezone(datetime.timedelta(hours=2))),
        "span": datetime.timedelta(days=2, seconds=3),
        "blob": b"\x00\xff",
        "tags": ["a,b", None, 'say "hi"'],
        "data": {"a": [1, None]},
        "50%": True,
    }
    url = new_database(
        "postgres",
        """CREATE TABLE t (id uuid PRIMARY KEY, big bigint, price numeric(20, 2), day date, at timestamptz,
        span interval, blob bytea, tags text[], data jsonb, "50%" boolean)""",
    )
    factory, connection = seedbed.Factory(url), psycopg.connect(url, row_factory=psycopg.rows.dict_row)
    assert factory.make(connection, "t", values) == values
    assert factory.build("t", values) == values | {"id": str(values["id"])}
    assert factory.make(connection, "t", {"data": psycopg.types.json.Jsonb({"a": 1})})["data"] == {"a": 1}
    with pytest.raises(seedbed.Error, match="no value for a column"):
        factory.make(connection, "t", {"data": object()})


def test_a_binary_key_finds_its_parent(engine, new_database):
    kind = {"postgres": "bytea", "mysql": "binary(2)", "sqlite": "blob"}[engine]
    tables = (
        f"CREATE TABLE a (k {kind} PRIMARY KEY); CREATE TABLE b (k {kind} NOT NULL, FOREIGN KEY (k) REFERENCES a (k))"
    )
    url = new_database(engine, tables)
    factory, connection = seedbed.Factory(url), connect(url)
    factory.make(connection, "a", {"k": b"\xff\x00"})
    assert factory.make(connection, "b", {"k": b"\xff\x00"}) == {"k": b"\xff\x00"}


def test_a_function_is_called_for_each_row(new_database):
    url, cities = new_database("sqlite", "factory.sql"), itertools.cycle(["Graz", "Linz"])
    values = {"email": lambda number: f"u{number}@example.com", "city": lambda: next(cities)}
    users = seedbed.Factory(url).make_many(connect(url), "users", 2, values)
    assert [(user["email"], user["city"]) for user in users] == [("u1@example.com", "Graz"), ("u2@example.com", "Linz")]


def work(factory, url):
    connection = connect(url)
    for _ in range(25):
        factory.make(connection, "orders", {"order_items": 2})
        connection.commit()


@pytest.mark.parametrize("engine", ["postgres", "mysql"])
@pytest.mark.parametrize("seed", [None, 1])
def test_forked_workers_do_not_collide(engine, new_database, seed):
    url = new_database(engine, "shop.sql")
    factory = seedbed.Factory(url, seed=seed)
    workers = [multiprocessing.get_context("fork").Process(target=work, args=(factory, url)) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert run(url, "SELECT count(*) FROM order_items") == 150


def test_an_interrupted_call_does_not_spoil_the_next(new_database):
    class Interrupted:
        def cursor(self):
            return self

        def execute(self, *_):
            raise KeyboardInterrupt

    url = new_database("sqlite", "factory.sql")
    factory = seedbed.Factory(url)
    with pytest.raises(KeyboardInterrupt):
        factory.make(Interrupted(), "users")
    assert factory.make(connect(url), "users")["id"] == 1


def test_the_process_ends_with_its_parent(new_database):
    url = new_database("sqlite", "factory.sql")
    script = "import os, seedbed, sys; factory = seedbed.Factory(sys.argv[1]); os.kill(os.getpid(), 9)"
    # The factory's process inherits standard error, so this returns only once it has ended.
    ended = subprocess.run([sys.executable, "-c", script, url], capture_output=True, timeout=60, check=False)
    assert (ended.returncode, ended.stderr) == (-9, b"")


def test_seed_and_export_take_the_commands_options(new_database, tmp_path):
    url = new_database("sqlite", "shop.sql")
    summary = seedbed.seed(url, rows=[20, {"orders": 30}], seed=0, skip=["order_items"], dry_run=False)
    assert {table["name"]: table["rows"] for table in summary["tables"]} == {
        "customers": 20,
        "products": 20,
        "orders": 30,
    }
    assert seedbed.export(tmp_path / "out", source=url, only="products", format="csv")["tables"][0]["rows"] == 20
    with pytest.raises(seedbed.Error, match="--rowz"):
        seedbed.seed(url, rowz=1)
    with pytest.raises(seedbed.Error, match="no such file"):
        seedbed.Factory(tmp_path / "absent.db")
