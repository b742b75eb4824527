"""Writing a profile."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass
class TableLines:
    columns: dict[str, dict[str, Any]] = field(default_factory=dict)
    rules: list[str] = field(default_factory=list)


def profile(origin: str, tables: Mapping[str, TableLines]) -> str:
    lines = [f"# What {origin} know and the database does not.", "version = 1"]
    for name, table in sorted(tables.items()):
        own = [f"columns.{_key(column)} = {_value(line)}" for column, line in table.columns.items() if line]
        own += [f"rules = {_value(table.rules)}"] if table.rules else []
        lines += ["", f"[tables.{_key(name)}]", *own] if own else []
    return "\n".join(lines) + "\n"


def sql_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def sql_value(value: object) -> str:
    return str(value) if isinstance(value, int | float) else "'" + str(value).replace("'", "''") + "'"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_]+", name) else _value(name)


def _value(value: object) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_key(str(name))} = {_value(own)}" for name, own in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_value, value)) + "]"
    return json.dumps(value if isinstance(value, int | float) else str(value), ensure_ascii=False)
