"""Throwaway databases on the servers that tests/run.sh starts."""

import contextlib
import os
import sqlite3
import urllib.parse
import uuid
from pathlib import Path

import psycopg
import pymysql
import pytest

KEYS = {"postgres": "serial PRIMARY KEY", "mysql": "int AUTO_INCREMENT PRIMARY KEY", "sqlite": "integer PRIMARY KEY"}
FIXTURES = Path(__file__).parents[2] / "fixtures"


def connect(url, autocommit=False):
    at = urllib.parse.urlsplit(url)
    if at.scheme == "sqlite":
        return sqlite3.connect(at.path, isolation_level=None if autocommit else "")
    if at.scheme == "mysql":
        login = {"user": at.username, "password": at.password or ""}
        return pymysql.connect(host=at.hostname, port=at.port, database=at.path[1:], autocommit=autocommit, **login)
    return psycopg.connect(url, autocommit=autocommit)


def run(url, *statements):
    with contextlib.closing(connect(url, autocommit=True)) as connection:
        cursor = connection.cursor()
        for statement in statements:
            cursor.execute(statement)
        return cursor.fetchone()[0] if cursor.description else None


@pytest.fixture(params=KEYS)
def engine(request):
    return request.param


@pytest.fixture
def new_database(tmp_path):
    def create(engine, sql):
        name = f"python_{uuid.uuid4().hex}"
        url = f"sqlite:{tmp_path / name}"
        if engine != "sqlite":
            server = os.environ[f"SEEDBED_TEST_{engine.upper()}"]
            run(server, f"CREATE DATABASE {name}")
            url = urllib.parse.urlsplit(server)._replace(path=name).geturl()
        sql = (FIXTURES / sql).read_text() if sql.endswith(".sql") else sql
        run(url, *filter(str.strip, sql.replace("SURROGATE", KEYS[engine]).split(";")))
        return url

    return create


@pytest.fixture
def url(engine, new_database):
    return new_database(engine, "factory.sql")
