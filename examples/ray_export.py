#!/usr/bin/env python3
"""Run the parts of one export as Ray tasks, from one model file.

    pip install ray dist/seedbed-*.whl
    examples/ray_export.py app.json out --parts 8 --scale 100

Without RAY_ADDRESS, Ray runs on this machine. On a cluster, every node needs seedbed installed, and the folder must
be on shared storage.
"""

import argparse
import datetime
import tempfile
import time
from pathlib import Path

import ray
import seedbed


def export_part(model: bytes, folder: Path | None, part: str, options: dict[str, object]) -> int:
    """Return the number of rows written. A part that is run again writes the same files."""
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "model.json")
        source.write_bytes(model)
        summary = seedbed.export(
            folder or Path(scratch, "out"), source=source, part=part, replace=True, jobs=1, **options
        )
    return sum(table["rows"] for table in summary["tables"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path, help="a file that `seedbed learn` wrote")
    parser.add_argument("folder", type=Path, nargs="?", help="without one the rows are discarded, for measuring")
    parser.add_argument("--rows", action="append", metavar="TABLE=N")
    parser.add_argument("--parts", type=int, default=4)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--now", default=datetime.datetime.now(datetime.UTC).date().isoformat())
    parser.add_argument("--scale", default="1")
    parser.add_argument("--format", default="csv")
    parser.add_argument("--profile", type=lambda path: str(Path(path).resolve()))
    arguments = parser.parse_args()
    options = {name: getattr(arguments, name) for name in ("seed", "now", "rows", "scale", "format", "profile")}

    ray.init()
    folder, started = arguments.folder and arguments.folder.resolve(), time.monotonic()
    model, task = ray.put(arguments.model.read_bytes()), ray.remote(export_part)
    parts = [
        task.remote(model, folder and folder / f"part-{index:05}", f"{index}/{arguments.parts}", options)
        for index in range(1, arguments.parts + 1)
    ]
    print(f"Made {sum(ray.get(parts)):,} rows in {arguments.parts} parts in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
