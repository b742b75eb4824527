"""One way to run a statement on each kind of connection."""

import sqlite3
from collections.abc import Callable, Mapping
from typing import Any

Row = dict[str, Any]
Execute = Callable[[str, tuple[Any, ...]], list[Row]]


def adapt(connection: Any) -> tuple[Execute, str]:
    """Also returns the protocol's name for the connection's placeholders."""
    if hasattr(connection, "get_bind"):
        # An SQLAlchemy session, whose pending objects may be parents.
        connection.flush()
        connection = connection.connection()
    if hasattr(connection, "exec_driver_sql"):

        def through_sqlalchemy(sql: str, params: tuple[Any, ...]) -> list[Row]:
            result = connection.exec_driver_sql(sql, params)
            return [dict(row) for row in result.mappings()] if result.returns_rows else []

        return through_sqlalchemy, "format" if "format" in connection.dialect.paramstyle else "native"
    if not hasattr(connection, "cursor"):
        raise TypeError(f"expected a database connection or an SQLAlchemy session, not {type(connection).__name__}")
    cursor = connection.cursor()
    if hasattr(cursor, "__aenter__"):
        raise TypeError("a factory needs a synchronous connection")

    def through_cursor(sql: str, params: tuple[Any, ...]) -> list[Row]:
        cursor.execute(sql, params)
        # Reading a description takes time, and only a statement that gives rows has seedbed's own column.
        if " AS _seedbed" not in sql:
            return []
        names = [column[0] for column in cursor.description]
        return [dict(row if isinstance(row, Mapping) else zip(names, row, strict=True)) for row in cursor.fetchall()]

    return through_cursor, "native" if isinstance(connection, sqlite3.Connection) else "format"
