"""Prints a profile for what SQLAlchemy's models know: `python -m seedbed.sqlalchemy app.models:Base`."""

import argparse
import json
import pickle
import pkgutil
import uuid
from collections import defaultdict
from typing import Any

import sqlalchemy
from sqlalchemy.orm import MANYTOONE

from . import _toml
from ._toml import TableLines, sql_name, sql_value


def _profile(base: Any) -> str:
    tables: defaultdict[str, TableLines] = defaultdict(TableLines)
    for table in getattr(base, "metadata", base).tables.values():
        tables[table.fullname].columns = {column.name: _generator(column) for column in table.columns}
    for mapper in base.registry.mappers if hasattr(base, "registry") else []:
        for relationship in mapper.relationships:
            if relationship.secondary is None and len(relationship.local_remote_pairs) == 1:
                [pair] = relationship.local_remote_pairs
                own, theirs = pair if relationship.direction is MANYTOONE else reversed(pair)
                tables[own.table.fullname].columns[own.name] = _reference(theirs)
                parent = relationship.mapper
                if relationship.direction is MANYTOONE and parent.single and parent.polymorphic_on is not None:
                    kind = f"{sql_name(own.name)}.{sql_name(parent.polymorphic_on.name)}"
                    tables[own.table.fullname].rules += [_is_among(kind, _identities(parent))]
        _add_inheritance(mapper, tables)
    return _toml.profile("SQLAlchemy's models", tables)


def _reference(parent: Any) -> dict[str, Any]:
    return {"references": f"{parent.table.fullname}.{parent.name}"}


def _generator(column: Any) -> dict[str, Any]:
    kind, default = getattr(column.type, "impl_instance", column.type), column.default
    if keys := list(column.foreign_keys):
        return _reference(keys[0].column) if len(keys[0].constraint.columns) == 1 else {}
    if isinstance(column.type, sqlalchemy.PickleType):
        return {"value": "\\x" + pickle.dumps({}, 2).hex()}
    if isinstance(kind, sqlalchemy.Enum):
        return {"values": list(kind.enums)}
    if isinstance(kind, sqlalchemy.Uuid):
        return {"item": "uuid"}
    value = _default_value(default)
    if isinstance(kind, sqlalchemy.JSON) and isinstance(value, dict | list):
        return {"value": json.dumps(value)}
    if isinstance(kind, sqlalchemy.String) and _is_uuid(str(value)):
        return {"item": "uuid"} if "-" in str(value) else {"pattern": "[0-9a-f]{32}"}
    is_constant = isinstance(value, str) and value and default.is_scalar and not column.unique
    return {"value": value} if is_constant else {}


def _default_value(default: Any) -> Any:
    try:
        return default.arg(None) if default.is_callable else default.arg
    except Exception:  # noqa: BLE001 (there is none, or it needs a statement's context)
        return None


def _is_uuid(text: str) -> bool:
    try:
        return bool(uuid.UUID(text))
    except ValueError:
        return False


def _add_inheritance(mapper: Any, tables: dict[str, TableLines]) -> None:
    kind = mapper.polymorphic_on
    if not isinstance(kind, sqlalchemy.Column) or isinstance(kind.type, sqlalchemy.Enum):
        return
    identities = _identities(mapper)
    if mapper.inherits is None and identities:
        tables[kind.table.fullname].columns[kind.name] = {"values": identities}
    elif mapper.inherits is not None and not mapper.single and identities:
        path = f"{sql_name(kind.table.name)}.{sql_name(kind.name)}"
        tables[mapper.local_table.fullname].rules += [_is_among(path, identities)]


def _identities(mapper: Any) -> list[Any]:
    return [own.polymorphic_identity for own in mapper.self_and_descendants if own.polymorphic_identity is not None]


def _is_among(column: str, values: list[Any]) -> str:
    return f"{column} IN ({', '.join(map(sql_value, values))})"


def _main() -> None:
    parser = argparse.ArgumentParser("python -m seedbed.sqlalchemy", description=__doc__)
    parser.add_argument("models", metavar="MODULE:NAME", help="a declarative base or a MetaData")
    name = parser.parse_args().models
    try:
        base = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        parser.error(f"cannot import {name}: {error}")
    if not isinstance(getattr(base, "metadata", base), sqlalchemy.MetaData):
        parser.error(f"{name} is neither a declarative base nor a MetaData")
    print(_profile(base), end="")


if __name__ == "__main__":
    _main()
