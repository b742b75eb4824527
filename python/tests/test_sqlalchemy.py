import enum
import subprocess
import sys
import uuid
from pathlib import Path

import seedbed
from sqlalchemy import ForeignKey, String, create_engine, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship


class Base(DeclarativeBase):
    pass


class Tide(enum.Enum):
    EBB = 1
    FLOOD = 2


class Harbour(Base):
    __tablename__ = "harbours"
    id: Mapped[uuid.UUID] = mapped_column(primary_key=True, default=uuid.uuid4)
    tide: Mapped[Tide]


class Boat(Base):
    __tablename__ = "boats"
    id: Mapped[int] = mapped_column(primary_key=True)
    mark: Mapped[str] = mapped_column(String(36), default=lambda: str(uuid.uuid4()))
    sort: Mapped[str] = mapped_column(String(9))
    berth: Mapped[uuid.UUID]
    harbour = relationship(Harbour, primaryjoin="foreign(Boat.berth) == Harbour.id")
    __mapper_args__ = {"polymorphic_on": "sort", "polymorphic_identity": "boat"}  # noqa: RUF012


class Ferry(Boat):
    __tablename__ = "ferries"
    id: Mapped[int] = mapped_column(ForeignKey("boats.id"), primary_key=True)
    __mapper_args__ = {"polymorphic_identity": "ferry"}  # noqa: RUF012


def print_profile(name):
    command = [sys.executable, "-B", "-m", "seedbed.sqlalchemy", name]
    return subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True, check=False)


def test_the_models_load_what_their_profile_gives(engine, new_database, tmp_path):
    url = new_database(engine, "")
    own = url.replace("postgres:", "postgresql+psycopg:").replace("mysql:", "mysql+pymysql:")
    database = create_engine(own.replace("sqlite:", "sqlite:///"))
    Base.metadata.create_all(database)
    (tmp_path / "models.toml").write_text(print_profile("test_sqlalchemy:Base").stdout)
    seedbed.seed(url, rows=30, profile=tmp_path / "models.toml")
    with Session(database) as session:
        boats = session.scalars(select(Boat)).all()
        assert {type(own) for own in boats} == {Boat, Ferry}
        assert all(own.harbour.tide in Tide and uuid.UUID(own.mark) for own in boats)
        assert len(session.scalars(select(Ferry)).all()) == sum(own.sort == "ferry" for own in boats)


def test_a_wrong_name_is_explained():
    assert "cannot import nowhere:Base" in print_profile("nowhere:Base").stderr
    assert "neither a declarative base" in print_profile("os:sep").stderr
