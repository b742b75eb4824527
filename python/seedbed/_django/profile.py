"""Profile lines for what a project's models know."""

import json
import re
from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core import validators
from django.db import models, router

from .. import _toml
from .._toml import TableLines, sql_name, sql_value

Line = dict[str, Any]

GENERIC_PARENTS = 3

ITEMS = [(models.EmailField, "email"), (models.URLField, "url"), (models.GenericIPAddressField, "ip_address")]


def stored_models(connection: Any) -> list[Any]:
    found = apps.get_models(include_auto_created=True)
    return [
        own
        for own in found
        if own._meta.managed and not own._meta.proxy and router.allow_migrate_model(connection.alias, own)
    ]


def profile(connection: Any) -> str:
    tables = {model._meta.db_table: _table(model, connection) for model in stored_models(connection)}
    return _toml.profile("Django's models", tables)


def _table(model: Any, connection: Any) -> TableLines:
    table = TableLines()
    for field in model._meta.local_concrete_fields:
        if getattr(field, "generated", False):
            continue
        if field.is_relation:
            line = _nulls(field)
            table.rules += _parent_rules(model, field)
        else:
            line = _generator(field, connection)
            table.rules += [] if line else _validator_rules(field)
            line = line | _nulls(field)
        table.columns[field.column] = line
    for key in generic_keys(model):
        kind, own = (model._meta.get_field(name) for name in (key.ct_field, key.fk_field))
        parents = {_label(parent): _primary_key(parent) for parent in _generic_parents(model, kind, own)}
        if parents and own.column in table.columns:
            table.columns[own.column] = _nulls(kind) | {"references": parents, "by": kind.column}
    return table


def _nulls(field: Any) -> Line:
    if not field.null:
        return {}
    if (not field.blank and field.editable) or (field.is_relation and field.name.startswith("current_")):
        return {"nulls": 0}
    # Only the application's own code sets such a key, along with whatever else it stands for.
    return {"nulls": 1} if field.is_relation and not field.editable else {}


def _generator(field: Any, connection: Any) -> Line:
    default = _steady_default(field)
    if field.choices:
        values = [field.get_prep_value(value) for value, _ in field.flatchoices if value not in (None, "")]
        if {"Mr", "Ms", "Dr"} <= set(values):
            return {"item": "honorific"}
        # A scale, such as a rating's, is left to the rule, so that it agrees with the rest of the row.
        return {} if _is_scale(field) else _weighted(values, None if default is None else field.get_prep_value(default))
    if isinstance(field, models.UUIDField):
        return {"item": "uuid"}
    if isinstance(field, models.DurationField):
        return (
            {} if connection.features.has_native_duration_field else {"values": [n * 60_000_000 for n in (5, 30, 90)]}
        )
    if isinstance(field, models.JSONField):
        # Django takes an empty document for a blank.
        document = default if default or field.blank else {"name": "example"}
        return {"value": json.dumps({} if document is None else document, cls=field.encoder)}
    if getattr(getattr(field, "base_field", None), "choices", None):
        return {"array": {"of": _generator(field.base_field, connection), "length": [1, field.size or 2]}}
    if isinstance(field, models.BooleanField):
        # Conventions know better which rows are administrators, or their owner's default.
        is_conventional = field.model._meta.label == settings.AUTH_USER_MODEL or "default" in field.name
        if default is None or is_conventional:
            return {}
        return (
            {"values": {json.dumps(default): 29, json.dumps(not default): 1}} if field.editable else {"value": default}
        )
    stored = None if default is None or field.unique else field.get_prep_value(default)
    if isinstance(stored, str) and (stored or not field.editable) and "char" in (field.db_type(connection) or ""):
        return {"value": stored}
    item = next((item for kind, item in ITEMS if isinstance(field, kind)), None)
    is_named = item and re.search("email|url|ip", field.column)
    return {"item": item} if item and not is_named else {}


def _is_scale(field: Any) -> bool:
    values = [value for value, _ in field.flatchoices]
    is_run = all(type(own) is int for own in values) and len(values) > 4 and max(values) - min(values) < len(values)
    return is_run and not field.has_default()


def _steady_default(field: Any) -> Any:
    """None for a default that differs from call to call, as a token does."""
    default = field.get_default() if field.has_default() else None
    return default if default == field.get_default() else None


def _weighted(values: list[Any], usual: Any) -> Line:
    if usual not in values or len(values) == 1:
        return {"values": values} if values else {}
    return {"values": dict.fromkeys(map(str, values), 1) | {str(usual): 4 * len(values)}}


def _validator_rules(field: Any) -> Iterator[str]:
    name = sql_name(field.column)
    if _is_scale(field):
        yield f"{name} BETWEEN {min(field.flatchoices)[0]} AND {max(field.flatchoices)[0]}"
    # The field's other validators only repeat its column's type.
    for validator in [*field.default_validators, *field._validators]:
        limit = getattr(validator, "limit_value", None)
        limit = sql_value(limit() if callable(limit) else limit)
        match validator:
            case validators.MinValueValidator():
                yield f"{name} >= {limit}"
            case validators.MaxValueValidator():
                yield f"{name} <= {limit}"
            case validators.StepValueValidator() if isinstance(field, models.IntegerField):
                yield f"({name} - {validator.offset or 0}) % {limit} = 0"
            case validators.MinLengthValidator():
                yield f"length({name}) >= {limit}"
            case validators.MaxLengthValidator():
                yield f"length({name}) <= {limit}"
            case validators.RegexValidator() if not isinstance(validator, validators.URLValidator):
                pattern = validator.regex.pattern.replace(r"\Z", "$")
                # SQL reads Python's extensions otherwise, or not at all.
                if not validator.inverse_match and not re.search(r"\(\?[^:]", pattern):
                    yield f"{name} ~ {sql_value(pattern)}"


def _parent_rules(model: Any, field: Any) -> Iterator[str]:
    name, parent = sql_name(field.column), field.related_model
    limits = field.get_limit_choices_to()
    for lookup, value in limits.items() if isinstance(limits, dict) else []:
        own = {own.name: own for own in parent._meta.local_concrete_fields}.get(lookup.removesuffix("__in"))
        values = value if lookup.endswith("__in") else [value]
        if own and isinstance(values, list | tuple) and all(isinstance(one, str | int) for one in values):
            yield f"{name}.{sql_name(own.column)} IN ({', '.join(map(sql_value, values))})"
    if field is _class_key(model):
        yield _is_class(name, [own for own in _heirs(model) if own is not model] or [model])
    elif field.remote_field.parent_link and (key := _class_key(parent)):
        path = name if key.model is parent else sql_name(key.model._meta.db_table)
        yield _is_class(f"{path}.{sql_name(key.column)}", _heirs(model))
    elif field.remote_field.parent_link and isinstance(field.target_field, models.IntegerField):
        # Each of the parent's rows is of one subclass.
        siblings = [own for own in _heirs(parent) if parent in own._meta.parents]
        yield from [f"{name} % {len(siblings)} = {siblings.index(model)}"] if len(siblings) > 1 else []


def _is_class(path: str, classes: list[Any]) -> str:
    labels = ", ".join(sql_value(_label(own)) for own in classes)
    return f"{path}.app_label || '.' || {path}.model IN ({labels})"


def _heirs(model: Any) -> list[Any]:
    """With the model itself."""
    return [own for own in apps.get_models() if issubclass(own, model) and not own._meta.proxy]


def _class_key(model: Any) -> Any:
    """The key to the content types that says which subclass a row is of, where no column beside it names an object."""
    fields = model._meta.concrete_fields
    if generic_keys(model) or any(own.column.endswith(("object_id", "object_pk")) for own in fields):
        return None
    keys = (own for own in fields if own.is_relation and own.related_model._meta.label == "contenttypes.ContentType")
    return next((own for own in keys if own.name in ("content_type", "polymorphic_ctype") and _is_plain(own)), None)


def _is_plain(key: Any) -> bool:
    together = [*key.model._meta.unique_together, *(own.fields for own in key.model._meta.total_unique_constraints)]
    return not key.unique and not key.null and not any(key.name in names for names in together)


def generic_keys(model: Any) -> list[Any]:
    return [own for own in model._meta.private_fields if hasattr(own, "ct_field")]


def _generic_parents(model: Any, kind: Any, key: Any) -> list[Any]:
    """The models that declare the reverse relation. Without any, those that most others refer to."""

    def declares(parent: Any) -> bool:
        relations = (own for own in parent._meta.private_fields if hasattr(own, "object_id_field_name"))
        return any(own.related_model is model and own.object_id_field_name == key.name for own in relations)

    def suits(parent: Any) -> bool:
        is_ours = parent._meta.managed and parent._meta.app_label not in ("auth", "contenttypes", "sites")
        is_alike = key.empty_strings_allowed or isinstance(parent._meta.pk, models.IntegerField) == isinstance(
            key, models.IntegerField
        )
        return is_ours and is_alike and parent._meta.related_objects and not _needs(parent, model, set())

    found = [own for own in apps.get_models() if not own._meta.proxy and not own._meta.parents]
    popular = sorted(filter(suits, found), key=lambda own: -len(own._meta.related_objects))
    return (list(filter(declares, found)) or popular)[:GENERIC_PARENTS]


def _needs(model: Any, other: Any, seen: set[Any]) -> bool:
    seen.add(model)
    parents = [own.related_model for own in model._meta.concrete_fields if own.is_relation]
    return model is other or any(own not in seen and _needs(own, other, seen) for own in parents)


def _label(model: Any) -> str:
    return str(model._meta.label_lower)


def _primary_key(model: Any) -> str:
    return f"{model._meta.db_table}.{model._meta.pk.column}"
