"""`manage.py seedbed`."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connections, transaction

from ..._command import Error, environment, find_binary, flags
from ..._django import rows
from ..._django.address import url_of
from ..._django.files import Files
from ..._django.profile import profile, stored_models
from ..._django.snapshots import add_snapshots
from ..._django.validation import Outcome, Validation

PARTLY_DONE = 3
WITH_VALUES = "rows scale only skip from login seed now locale edge profile sample source-timeout jobs"
WITHOUT_VALUES = "replace yes strict allow-commands keep-indexes keep-going dry-run json"


class Command(BaseCommand):  # type: ignore[misc]
    help = "Fills the database with rows that the project's models accept. `seedbed seed --help` explains the options."
    # A fault in the URLs or the admin does not stand in the way of seeding.
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--database", default=DEFAULT_DB_ALIAS, choices=tuple(connections))
        parser.add_argument("--print-profile", action="store_true", help="print what the models say, and write nothing")
        for name in WITH_VALUES.split():
            parser.add_argument(f"--{name}", action="append")
        for name in WITHOUT_VALUES.split():
            parser.add_argument(f"--{name}", action="store_true")

    def handle(self, *_: Any, **options: Any) -> None:
        connection = connections[options["database"]]
        if options["print_profile"]:
            return self.stdout.write(profile(connection), ending="")  # type: ignore[no-any-return]
        given = {name: options[name.replace("-", "_")] for name in f"{WITH_VALUES} {WITHOUT_VALUES}".split()}
        if not given["only"]:
            ours = {own._meta.db_table for own in stored_models(connection)}
            given["skip"] = [*(given["skip"] or []), *sorted(set(connection.introspection.table_names()) - ours)]
        with tempfile.TemporaryDirectory() as folder:
            base, statements = Path(folder, "models.toml"), Path(folder, "statements")
            base.write_text(profile(connection), "utf-8")
            run = _plan(connection, given | {"base_profile": base, "statements": statements})
            outcomes = {} if options["dry_run"] else _write(connection, statements)
        self.stdout.write((_as_json if options["json"] else _as_text)(run.stdout, outcomes))
        if run.returncode or any(own.invalid for own in outcomes.values()):
            raise CommandError("partly done: see the summary", returncode=PARTLY_DONE)


def _plan(connection: Any, options: dict[str, Any]) -> "subprocess.CompletedProcess[str]":
    try:
        command, env = [find_binary(), "seed", *flags(options)], environment(url_of(connection))
    except Error as error:
        raise CommandError(error) from None
    run = subprocess.run(command, env=env, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    if run.returncode not in (0, PARTLY_DONE):
        raise CommandError("nothing was written", returncode=max(1, run.returncode))
    return run


def _write(connection: Any, statements: Path) -> dict[Any, Outcome]:
    try:
        with Files() as files, transaction.atomic(connection.alias), statements.open(encoding="utf-8") as lines:
            with connection.constraint_checks_disabled():
                tables = rows.load(connection, lines)
                for new in tables:
                    files.add(new)
                outcomes = Validation(tables).run()
                for new in tables:
                    add_snapshots(new)
            connection.check_constraints([new.model._meta.db_table for new in tables])
            return outcomes
    except DatabaseError as error:
        raise CommandError(f"nothing was written, since the database refuses a row: {error}") from None


def _as_text(summary: str, outcomes: dict[Any, Outcome]) -> str:
    lines = [summary.rstrip()]
    if changed := sum(own.changed for own in outcomes.values()):
        lines += ["", f"{changed} rows were changed until the models accepted them."]
    for model, own in outcomes.items():
        counts = {"removed again": own.removed, "left in, and invalid": own.invalid}
        lines += [f"{model._meta.label}: {n} rows {what}: {own.reason:.500}" for what, n in counts.items() if n]
    if removed := sum(own.removed for own in outcomes.values()):
        lines += [f"So {removed} of the rows above are not in the database. A line in seedbed.toml may keep them."]
    lines += [f"warning: {own}" for own in _stale_totals(outcomes)]
    return "\n".join(lines)


def _as_json(summary: str, outcomes: dict[Any, Outcome]) -> str:
    report, by_table = json.loads(summary), {model._meta.db_table: own for model, own in outcomes.items()}
    for table in report["tables"]:
        own = by_table.get(table["name"], Outcome())
        table |= {"rows": table["rows"] - own.removed, "changed": own.changed}
        if own.removed or own.invalid:
            table |= {"removed": own.removed, "invalid": own.invalid, "note": own.reason}
    report["warnings"] += _stale_totals(outcomes)
    return json.dumps(report, indent=2)


def _stale_totals(outcomes: dict[Any, Outcome]) -> list[str]:
    advice = "changed after totals were worked out from them. State the model's rule in seedbed.toml"
    return [f"rows of {model._meta.label} {advice}" for model, own in outcomes.items() if own.spoils_totals]
