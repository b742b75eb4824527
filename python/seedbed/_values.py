"""Python's values to the protocol's, and back."""

import datetime
import decimal
import enum
import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

from ._command import Error

DECODERS: dict[str, Callable[[Any], Any]] = {
    "integer": int,
    "decimal": decimal.Decimal,
    "bytes": bytes.fromhex,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "timestamp": datetime.datetime.fromisoformat,
    "seconds": lambda seconds: datetime.timedelta(seconds=seconds),
    "json": lambda document: document,
}


def encode(value: Any, number: int) -> Any:
    """A function is called, with the row's number if it needs an argument."""
    if isinstance(value, enum.Enum):
        return encode(value.value, number)
    # JSON has no room for these.
    if isinstance(value, float) and not math.isfinite(value) or isinstance(value, int) and value.bit_length() > 63:
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(name): encode(own, number) for name, own in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [encode(own, number) for own in value]
    if isinstance(value, bytes | bytearray | memoryview):
        return "\\x" + value.hex()
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds()} secs"
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return str(value.astimezone(datetime.timezone.utc).replace(tzinfo=None))
    if callable(value):
        return encode(value(number) if _needs_argument(value) else value(), number)
    if type(value).__name__ in ("Json", "Jsonb"):
        # psycopg's wrappers.
        return encode(value.obj, number)
    if not any("__str__" in vars(own) for own in type(value).__mro__[:-1]):
        raise Error(f"a {type(value).__name__} is no value for a column. Give its key, or its text")
    return str(value)


def _needs_argument(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return True
    except ValueError:
        # A built-in such as time.time has no signature.
        pass
    return False


def decode(value: Any) -> Any:
    if isinstance(value, dict):
        [(kind, own)] = value.items()
        return DECODERS[kind](own)
    return [decode(own) for own in value] if isinstance(value, list) else value
