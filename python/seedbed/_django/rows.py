"""Running seedbed's statements on Django's connection, and knowing which rows they added."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .profile import stored_models


@dataclass
class NewRows:
    model: Any
    database: str
    keys: list[Any]
    # The columns whose values were asked for, or are counted on by other rows.
    stated: list[str]
    # Likewise the number of rows.
    is_exact: bool
    # Those that totals were worked out from.
    summed: list[str]

    def all(self) -> Any:
        return self.model._base_manager.using(self.database)

    def row(self, key: Any) -> Any:
        return self.all().filter(pk=key)

    def open_fields(self) -> list[Any]:
        fields = self.model._meta.local_concrete_fields
        fixed = [*self.stated, *(own.column for own in fields if own.primary_key or getattr(own, "generated", False))]
        return [own for own in fields if own.column not in fixed]


def load(connection: Any, lines: Iterable[str]) -> list[NewRows]:
    """Parents come first in the result. Foreign keys are for the caller to check."""
    tables, found = {own._meta.db_table: own for own in stored_models(connection)}, []
    with connection.cursor() as cursor:
        for line in map(json.loads, lines):
            if "sql" in line:
                cursor.execute(line["sql"])
            elif model := tables.get(line["table"]):
                new = NewRows(model, connection.alias, [], line["stated"], line["is_exact"], line["summed"])
                found.append((new, set(new.all().values_list("pk", flat=True))))
    for new, old in found:
        new.keys = [key for key in new.all().order_by("pk").values_list("pk", flat=True) if key not in old]
    return [new for new, _ in found]
