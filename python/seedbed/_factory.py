"""A client of `seedbed serve`, which decides everything. This only runs its statements and keeps their rows."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any, overload

from ._command import Address, Error, environment, find_binary, flags
from ._connections import Execute, Row, adapt
from ._values import decode, encode

Values = Mapping[str, Any]
MOST_ROWS = 50_000


class _Server:
    def __init__(self, command: list[str], env: dict[str, str], folder: str) -> None:
        process = subprocess.Popen(command, env=env, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert process.stdin and process.stdout
        self.input: IO[bytes] = process.stdin
        self.output: IO[bytes] = process.stdout
        self.owner = os.getpid()
        self.stop = weakref.finalize(self, _stop, process, self.owner)

    def send(self, message: Any) -> None:
        try:
            self.input.write(json.dumps(message, allow_nan=False).encode() + b"\n")
            self.input.flush()
        except (ValueError, OSError) as error:
            raise Error(f"cannot send the values to seedbed: {error}") from None

    def receive(self) -> Any:
        return json.loads(self.output.readline() or '{"error": "seedbed has ended. Its standard error says why"}')


def _stop(process: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() == owner:
        process.kill()
        with contextlib.suppress(OSError), process:
            pass


def _django_connection() -> Any:
    """That of the running Django project, if seedbed is among its applications."""
    registry = sys.modules.get("django.apps")
    is_installed = registry and registry.apps.ready and registry.apps.is_installed("seedbed")
    return sys.modules["django.db"].connection if is_installed else None


class Factory:
    """Makes valid rows, with the parents that they need, on the caller's own connection.

    It reads the schema and `seedbed.toml` once. Without a URL it takes DATABASE_URL, also from `.env`.
    """

    def __init__(
        self,
        url: Address | None = None,
        *,
        seed: int | None = None,
        profile: Address | None = None,
        source: Address | None = None,
        locale: str | None = None,
        now: object = None,
        allow_commands: bool = False,
    ) -> None:
        options = {"seed": seed, "profile": profile, "source": source, "locale": locale, "now": now}
        if connection := _django_connection():
            from ._django.address import url_of
            from ._django.profile import profile as models_profile

            # It lasts as long as the factory, since a forked worker reads it again.
            self._folder = tempfile.TemporaryDirectory()
            options["base_profile"] = path = Path(self._folder.name, "models.toml")
            path.write_text(models_profile(connection), "utf-8")
            url = url or url_of(connection)
        command = [find_binary(), "serve", "--protocol=1", *flags({**options, "allow_commands": allow_commands})]
        self._launch = (command, environment(url), os.getcwd())
        self._lock, self._rows = threading.RLock(), 0
        self._server = self._start()

    def make(self, connection: Any, table: str, values: Values | None = None) -> Row:
        """Insert one row, and return it as it is stored, with the children that were asked for."""
        return self.make_many(connection, table, 1, values)[0]

    def make_many(self, connection: Any, table: str, count: int, values: Values | None = None) -> list[Row]:
        """Insert `count` rows. A function among the values is called for each."""
        if not 0 <= count <= MOST_ROWS:
            raise Error(f"the count must be from 0 to {MOST_ROWS}")
        rows, (execute, placeholders) = [self._encode(values) for _ in range(count)], adapt(connection)
        answer, kept = self._call({"call": "make", "table": table, "rows": rows, "placeholders": placeholders}, execute)
        return [_assemble(tree, kept.__getitem__) for tree in answer["made"]]

    @overload
    def build(self, table: str, values: Values | None = None, /) -> Row: ...
    @overload
    def build(self, connection: Any, table: str, values: Values | None = None, /) -> Row: ...
    def build(self, *arguments: Any) -> Row:
        """Return a row without writing it. A connection is only read, for lookups and for parents that are named."""
        execute, placeholders = (None, None) if isinstance(arguments[0], str) else adapt(arguments[0])
        table, values, *_ = *arguments[execute is not None :], None
        call = {"call": "build", "table": table, "values": self._encode(values), "placeholders": placeholders}
        built = self._call(call, execute)[0]["built"]
        return _assemble(built, lambda row: {name: decode(value) for name, value in row.items()})

    def close(self) -> None:
        """End the factory's process. That also happens when this program ends."""
        self._server.stop()

    def __enter__(self) -> "Factory":  # noqa: PYI034 (Python 3.10 has no Self)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _encode(self, values: Values | None) -> Any:
        with self._lock:
            self._rows += 1
            return encode(values, self._rows)

    def _start(self) -> _Server:
        server = _Server(*self._launch)
        if error := server.receive().get("error"):
            server.stop()
            raise Error(error)
        return server

    def _call(self, call: Any, execute: Execute | None) -> tuple[Any, list[Row]]:
        kept: list[Row] = []
        with self._lock:
            # A forked worker needs a process of its own, and so does a factory whose last call was interrupted.
            if self._server.owner != os.getpid() or not self._server.stop.alive:
                self._server = self._start()
            try:
                self._server.send(call)
                while "run" in (answer := self._server.receive()) and execute:
                    self._server.send(_run(answer["run"], execute, kept))
            except BaseException:
                self._server.stop()
                raise
        if "error" in answer:
            raise Error(answer["error"])
        return answer, kept


def _run(statements: list[Any], execute: Execute, kept: list[Row]) -> Any:
    cells: list[list[str]] = []
    for statement in statements:
        params = tuple(own if isinstance(own, str) else bytes.fromhex(own["hex"]) for own in statement["params"])
        try:
            rows = execute(statement["sql"], params)
        except Exception as error:  # noqa: BLE001 (drivers share no base class)
            # SQLAlchemy's message would add the statement and its values.
            return {"rows": cells, "error": str(getattr(error, "orig", error))}
        cells.append([row.pop("_seedbed") for row in rows])
        kept += rows
    return {"rows": cells}


def _assemble(tree: Any, row_of: Callable[[Any], Row]) -> Row:
    children = {name: [_assemble(child, row_of) for child in rows] for name, rows in tree["children"]}
    return row_of(tree["row"]) | children
