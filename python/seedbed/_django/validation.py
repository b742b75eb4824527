"""Letting the application judge every new row. A row that it refuses is repaired, or else removed."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db import DatabaseError, transaction

from .profile import generic_keys
from .repair import Faults, Repairer
from .rows import NewRows

# A change to one row can spoil another, or mend it.
MOST_PASSES = 5


@dataclass
class Outcome:
    changed: int = 0
    removed: int = 0
    invalid: int = 0
    reason: str = ""
    spoils_totals: bool = False


class Validation:
    def __init__(self, tables: list[NewRows]) -> None:
        self.tables = {new.model: new for new in tables}
        self.repairers = {new.model: Repairer(new) for new in tables}
        self.outcomes = {new.model: Outcome() for new in tables}

    def run(self) -> dict[Any, Outcome]:
        for turn in range(MOST_PASSES):
            before = self._work_done()
            refused = {new.model: self._repair(new) for new in self.tables.values()}
            # A row may become valid once others are mended, so none is removed in the first pass.
            for model, keys in refused.items():
                kept = [key for key in keys if turn == 0 or not self._remove(self.tables[model], key, model)]
                self.outcomes[model].invalid = len(kept)
            if self._work_done() == before and (turn > 0 or not any(refused.values())):
                break
        for model, own in self.outcomes.items():
            summed = set(self.tables[model].summed)
            own.spoils_totals = bool(summed and own.removed) or bool(summed & self.repairers[model].changed_columns)
        return self.outcomes

    def _work_done(self) -> int:
        return sum(own.changed + own.removed for own in self.outcomes.values())

    def _repair(self, new: NewRows) -> list[Any]:
        """Returns the rows that are still refused."""
        repairer, outcome, refused = self.repairers[new.model], self.outcomes[new.model], []
        for key in new.keys:
            is_changed, faults = repairer.repair(key)
            outcome.changed += is_changed
            if faults:
                refused.append(key)
                outcome.reason = _reason(faults)
        if len(refused) > 1 and repairer.reset_a_column(refused):
            outcome.changed += len(refused)
            return []
        return refused

    def _remove(self, new: NewRows, key: Any, cause: Any) -> bool:
        """With the new rows that cannot do without it. Nothing is removed if one of them must stay."""
        doomed: list[tuple[NewRows, Any]] = []
        try:
            with transaction.atomic(new.database):
                self._delete(new, key, doomed)
        except (DatabaseError, _MustStay):
            return False
        for own, gone in doomed:
            own.keys.remove(gone)
            self.outcomes[own.model].removed += 1
            self.outcomes[own.model].reason = (
                self.outcomes[own.model].reason or f"they need a row of {cause._meta.label}"
            )
        return True

    def _delete(self, new: NewRows, key: Any, doomed: list[tuple[NewRows, Any]]) -> None:
        if key not in new.keys or (new, key) in doomed:
            return
        if new.is_exact:
            raise _MustStay
        doomed.append((new, key))
        for child in self.tables.values():
            for own in _generic_referrers(child, new.model, key):
                self._delete(child, own, doomed)
            for field in child.model._meta.local_concrete_fields:
                if field.is_relation and field.related_model._meta.concrete_model is new.model:
                    value = new.row(key).values_list(field.target_field.attname, flat=True).get()
                    children = child.all().filter(**{field.attname: value})
                    if field.null and field.column not in child.stated:
                        children.update(**{field.attname: None})
                    for own in list(children.values_list("pk", flat=True)):
                        self._delete(child, own, doomed)
        # delete() would send signals, on which the application may act as if the row had been real.
        new.row(key)._raw_delete(new.database)


def _generic_referrers(child: NewRows, model: Any, key: Any) -> Iterator[Any]:
    for own in generic_keys(child.model):
        kind = {f"{own.ct_field}__app_label": model._meta.app_label, f"{own.ct_field}__model": model._meta.model_name}
        rows = child.all().filter(**kind).values_list("pk", own.fk_field)
        yield from [row for row, target in rows if str(target) == str(key)]


class _MustStay(Exception):
    pass


def _reason(faults: Faults) -> str:
    return "; ".join(own if name == "__all__" else f"{name}: {own}" for name, own in faults.items())
