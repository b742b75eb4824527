"""Running the seedbed command."""

import functools
import json
import os
import subprocess
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

Address = str | os.PathLike[str]


class Error(Exception):
    """What was asked for cannot be made. The message names the table, the column or the constraint."""


@functools.cache
def find_binary() -> str:
    """The one that was installed with this module, whatever the PATH is."""
    name, wheel = "seedbed.exe" if os.name == "nt" else "seedbed", metadata.distribution("seedbed")
    recorded = [Path(str(wheel.locate_file(file))) for file in wheel.files or [] if file.name == name]
    # `pip install --target` moves the binary after it has recorded its place.
    for path in [*recorded, Path(__file__).parents[1] / "bin" / name]:
        if path.is_file():
            return str(path.resolve())
    raise Error("the seedbed binary is missing. Install the package again")


def flags(options: Mapping[str, Any]) -> list[str]:
    """`keep_going=True` is `--keep-going`. A list repeats its option, and a mapping gives NAME=VALUE."""
    found = []
    for name, value in options.items():
        flag = "--from" if name == "source" else "--" + name.rstrip("_").replace("_", "-")
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, Mapping):
                pairs = [f"{key}={own}" for key, own in item.items()]
                found += [f"{flag}={pair}" for pair in ([",".join(pairs)] if name == "locale" else pairs)]
            elif item is not None and item is not False:
                found.append(flag if item is True else f"{flag}={item}")
    return found


def environment(url: Address | None) -> dict[str, str]:
    """Other users can see a process's arguments, so a URL with its password goes here."""
    return {**os.environ} if url is None else {**os.environ, "DATABASE_URL": os.fspath(url)}


def _summary(arguments: list[str], url: Address | None) -> dict[str, Any]:
    run = subprocess.run(
        [find_binary(), *arguments],
        env=environment(url),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if run.returncode:
        raise Error(run.stderr.strip().removeprefix("error: ") or f"seedbed ended with status {run.returncode}")
    summary: dict[str, Any] = json.loads(run.stdout)
    return summary


def seed(url: Address | None = None, **options: Any) -> dict[str, Any]:
    """Run `seedbed seed` with these options, and return its JSON summary. `source` is `--from`."""
    return _summary(["seed", "--json", *flags(options)], url)


def export(folder: Address, **options: Any) -> dict[str, Any]:
    """Run `seedbed export` with these options, and return its JSON summary. `source` is `--from`."""
    return _summary(["export", "--json", *flags(options), "--", os.fspath(folder)], None)
