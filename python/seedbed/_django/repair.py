"""Changing a row until the application accepts it."""

import copy
import datetime
from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import ValidationError
from django.db import DatabaseError, models, transaction
from django.utils import timezone

from .rows import NewRows

# For each field, by its name, what is wrong with it. The row as a whole is "__all__".
Faults = dict[str, str]
# New values, by the fields' attribute names.
Change = dict[str, Any]

MOST_TRIALS = 400
# After so many rows in which a search has failed on one fault, only the known changes are tried for it.
MOST_FAILURES = 3
PARENTS = 8
TEXTS = ["example", "1", "https://example.com/", "user@example.com", "{}", "[]", "UTC", "en"]


class Repairer:
    def __init__(self, new: NewRows) -> None:
        self.new = new
        self.fields = {own.attname: own for own in new.open_fields()}
        self.known_changes: list[Change] = []
        self.failures: Counter[tuple[str, ...]] = Counter()
        self.trials = 0
        self.changed_columns: set[str] = set()

    def repair(self, key: Any) -> tuple[bool, Faults]:
        """Returns whether the row was changed, and what is still wrong with it."""
        try:
            row = self._read(key)
        except Exception as error:  # noqa: BLE001 (a field may raise anything)
            return False, {"__all__": _describe(error)}
        faults = self._judge(row, {})
        if not faults:
            return False, {}
        kind, self.trials = tuple(faults), 0
        change = next((own for own in self.known_changes if not self._judge(row, own)), None)
        if change is None and self.failures[kind] < MOST_FAILURES:
            change = self._search(row, faults)
            self.failures[kind] = self.failures[kind] + 1 if change is None else -MOST_FAILURES
        if change is None:
            return False, faults
        change = self._smallest(row, change)
        self.known_changes = [change, *(own for own in self.known_changes[:10] if own != change)]
        self.changed_columns |= {self.fields[name].column for name in change}
        return (True, {}) if self._write(key, change) else (False, faults)

    def reset_a_column(self, keys: list[Any]) -> bool:
        """For a fault that no row can mend alone, as when many claim to be the one default."""
        for name, field in self.fields.items():
            if isinstance(field, models.BooleanField) and field.has_default():
                with transaction.atomic(self.new.database):
                    is_written = all(self._write(key, {name: field.get_default()}) for key in keys)
                    if is_written and not self._judge(self.new.row(keys[0]).get(), {}):
                        return True
                    transaction.set_rollback(True, self.new.database)
        return False

    def _read(self, key: Any) -> Any:
        """First mends any value that its field cannot even load."""
        try:
            return self.new.row(key).get()
        except Exception:  # noqa: BLE001 (a field may raise anything)
            for name, field in self.fields.items():
                values = self._plain_values(field)
                while not self._loads(key, name):
                    self._write(key, {name: next(values)})
            return self.new.row(key).get()

    def _loads(self, key: Any, name: str) -> bool:
        try:
            return bool(list(self.new.row(key).values_list(name)))
        except Exception:  # noqa: BLE001 (a field may raise anything)
            return False

    def _write(self, key: Any, change: Change) -> bool:
        try:
            with transaction.atomic(self.new.database):
                return bool(self.new.row(key).update(**change))
        except (DatabaseError, ValidationError, ValueError, TypeError):
            return False

    def _judge(self, stored: Any, change: Change) -> Faults:
        self.trials += 1
        with transaction.atomic(self.new.database):
            try:
                # Built anew, since an instance keeps what it has worked out from its old values.
                names = [own.attname for own in stored._meta.concrete_fields]
                values = [copy.copy(change[name] if name in change else vars(stored)[name]) for name in names]
                row = type(stored).from_db(self.new.database, names, values)
                # Applications leave NULL in columns that their forms require.
                row.full_clean([own.name for own in row._meta.fields if own.null and getattr(row, own.attname) is None])
                str(row)
                return {}
            except ValidationError as error:
                return {name: own[0].messages[0] for name, own in error.update_error_dict({}).items()}
            except Exception as error:  # noqa: BLE001 (the application may raise anything)
                return {"__all__": _describe(error)}
            finally:
                transaction.set_rollback(True, self.new.database)

    def _search(self, row: Any, faults: Faults) -> Change | None:
        """Goes on from each change that mends a fault or gives a new one, and from the row with all that is optional gone."""
        bare = {name: _empty(own) for name, own in self.fields.items() if own.blank and _can_be_empty(own)}
        seen, waiting = [faults, bare_faults := self._judge(row, bare)], [(bare, bare_faults), ({}, faults)]
        if not bare_faults:
            return bare
        while waiting and self.trials < MOST_TRIALS:
            waiting.sort(key=lambda own: -len(own[1]))
            start, faults = waiting.pop()
            for name, value in self._steps(row, faults):
                change = start | {name: value}
                found = self._judge(row, change)
                if not found:
                    return change
                # A field that is refused itself leads nowhere.
                if found not in seen and self.fields[name].name not in found:
                    seen.append(found)
                    waiting.append((change, found))
                    if len(found) < len(faults):
                        break
                if self.trials >= MOST_TRIALS:
                    break
        return None

    def _steps(self, row: Any, faults: Faults) -> Iterator[tuple[str, Any]]:
        """The fields that the faults name come first, and then the optional ones."""
        named = [own for own in self.fields.values() if own.name in faults]
        others = sorted((own for own in self.fields.values() if own not in named), key=lambda own: not own.blank)
        for field in named + others:
            is_plain = field.is_relation or field.choices or field.blank or isinstance(field, models.BooleanField)
            if field in named or is_plain or not field.get_internal_type().endswith(("CharField", "TextField")):
                for value in self._values(field, row, field in named):
                    yield field.attname, value

    def _values(self, field: Any, row: Any, is_named: bool) -> Iterator[Any]:
        own = vars(row)[field.attname]
        if field.is_relation:
            yield from [None] if field.null and field.blank else []
            parents = field.related_model._base_manager.using(self.new.database).complex_filter(
                field.get_limit_choices_to()
            )
            keys = list(parents.order_by("pk").values_list(field.target_field.attname, flat=True)[:1000])
            start = keys.index(own) + 1 if own in keys else 0
            yield from (keys[start:] + keys[:start])[: PARENTS * (4 if is_named else 1)]
            return
        values = list(self._plain_values(field))
        yield from values[: None if is_named or field.choices else 3]
        if is_named and isinstance(own, str):
            word = "".join(letter for letter in own.lower() if letter.isalnum())
            yield from (word, word.upper(), f"https://example.com/{word}")
        if is_named and not field.unique:
            yield from self.new.all().order_by("pk").values_list(field.attname, flat=True)[:2]

    def _plain_values(self, field: Any) -> Iterator[Any]:
        yield from [_empty(field)] if field.blank and _can_be_empty(field) else []
        yield from [field.get_default()] if field.has_default() else []
        if field.choices:
            yield from [value for value, _ in field.flatchoices[:12]]
        elif isinstance(field, models.BooleanField):
            yield from (False, True)
        elif isinstance(field, models.IntegerField | models.DecimalField | models.FloatField):
            yield from (field.to_python(own) for own in (1, 0, 10, 100))
        elif isinstance(field, models.DateField):
            now = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
            yield from (field.to_python(now + datetime.timedelta(days)) for days in (365, -3650))
        elif isinstance(field, models.JSONField):
            yield from ({"name": "example"}, ["example"])
        elif field.empty_strings_allowed:
            yield from TEXTS

    def _smallest(self, row: Any, change: Change) -> Change:
        """Keeps as many of the row's own values as it can."""
        for name in list(change):
            fewer = {own: value for own, value in change.items() if own != name}
            if change[name] == vars(row)[name] or not self._judge(row, fewer):
                change = fewer
        return change


def _can_be_empty(field: Any) -> bool:
    return bool(field.null or field.empty_strings_allowed)


def _empty(field: Any) -> Any:
    return None if field.null else ""


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
