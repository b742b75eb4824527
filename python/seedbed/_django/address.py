"""A project's database as a URL."""

from typing import Any
from urllib.parse import quote, urlencode

from .._command import Error

# They are Django's or its driver's own, and say nothing of where the server is or how safely it is reached.
DRIVER_OPTIONS = {
    *("assume_role", "cursor_factory", "isolation_level", "pool", "prepare_threshold", "server_side_binding"),
    *("charset", "init_command", "sql_mode", "use_unicode", "autocommit"),
}


def url_of(connection: Any) -> str:
    settings = connection.settings_dict
    if connection.vendor == "sqlite":
        if connection.is_in_memory_db():
            raise Error("an SQLite database must be a file. For tests, give it a TEST NAME in DATABASES")
        return str(settings["NAME"])
    scheme = {"postgresql": "postgres", "mysql": "mysql"}.get(connection.vendor)
    if not scheme:
        raise Error(f"seedbed fills PostgreSQL, MySQL, MariaDB and SQLite, not {connection.display_name}")
    options = {name: own for name, own in settings["OPTIONS"].items() if name not in DRIVER_OPTIONS}
    if isinstance(options.get("ssl"), dict):
        options |= {"ssl": "true"} | {f"ssl-{name}": own for name, own in options["ssl"].items()}
    is_socket = scheme == "mysql" and settings["HOST"].startswith("/")
    names = {"socket" if is_socket else "host": "HOST", "port": "PORT", "user": "USER", "password": "PASSWORD"}
    options = {name: settings[key] for name, key in names.items() if settings[key]} | options
    return f"{scheme}:///{quote(settings['NAME'] or '', safe='')}?{urlencode(options, quote_via=quote)}"
