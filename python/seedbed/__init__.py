"""Valid, realistic rows for a PostgreSQL, MySQL/MariaDB or SQLite database."""

from ._command import Error, export, seed
from ._factory import Factory

__all__ = ["Error", "Factory", "export", "seed"]
