"""The `seedbed_factory` fixture. pytest loads it wherever seedbed is installed."""

import os
import zlib
from collections.abc import Iterator

import pytest

from . import Factory


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--seedbed-seed", type=int, metavar="N", help="repeat the rows of seedbed's factory")


@pytest.fixture(scope="session")
def seedbed_url() -> str | None:
    """The database whose schema is read. Override it to name one other than DATABASE_URL."""
    return None


@pytest.fixture(scope="session")
def seedbed_factory(seedbed_url: str | None, pytestconfig: pytest.Config) -> Iterator[Factory]:
    """One factory for the whole run. It follows the `seedbed.toml` in pytest's root folder."""
    seed, profile = pytestconfig.getoption("--seedbed-seed"), pytestconfig.rootpath / "seedbed.toml"
    # Workers with one seed would wait for one another's keys.
    worker = zlib.crc32(os.environ.get("PYTEST_XDIST_WORKER", "").encode())
    seed = None if seed is None else seed + worker
    with Factory(seedbed_url, seed=seed, profile=profile if profile.exists() else None) as opened:
        yield opened


@pytest.fixture
def factory(seedbed_factory: Factory) -> Factory:
    """A short name for `seedbed_factory`. A fixture of your own with this name takes its place."""
    return seedbed_factory
