"""The hub's tables, in SQLite or PostgreSQL."""

import sqlite3
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Engine,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    create_engine,
    event,
    insert,
    select,
    text,
)
from sqlalchemy.engine import make_url

from homesvc.home.errors import HomesvcError

FORMAT = 1

_tables = MetaData()


def _person(name: str = "person") -> Column[str]:
    return Column(name, Text, ForeignKey("people.id", ondelete="CASCADE"), primary_key=True)


formats = Table("formats", _tables, Column("version", Integer, primary_key=True))

members = Table(
    "members",
    _tables,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("study", Text, nullable=False),
    Column("token_sha256", Text, unique=True),  # null once it is revoked
)

people = Table(
    "people",
    _tables,
    Column("id", Text, primary_key=True),  # also their folder in the storage
    Column("box", Text, ForeignKey("members.name"), nullable=False, index=True),
    Column("pseudonym", Text, unique=True),  # null once they are erased
    Column("research", Text, unique=True),  # their other pseudonym, while they consent to research
    Column("consent", Text),
    Column("language", Text),
    Column("wake_word", Text),
    Column("retired", JSON),
    Column("complete", Boolean, nullable=False, default=False),
    Column("takes", JSON),  # the ids that the box has, of which `complete` says that all are here
    Column("bytes", BigInteger, nullable=False, default=0),
    Column("revision", BigInteger, nullable=False, default=0),  # counts the changes to their items
    Column("built", BigInteger, nullable=False, default=0),  # the last revision that was learned
    Column("due", Double, nullable=False, default=0),  # no build starts before this
    Column("leased", Double, nullable=False, default=0),  # a build is under way until this
    Column("failures", Integer, nullable=False, default=0),
    Column("erased", Double),
)

items = Table(
    "items",
    _tables,
    _person(),
    Column("id", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("kind", Text, nullable=False),  # an Item's, or "deleted"
    Column("at", Double),
    Column("label", Text),
    Column("weight", Double),
    Column("number", BigInteger),
    Column("bytes", Integer, nullable=False),  # of the sound
    Column("fields", Text),  # the Item
    Index("items_by_revision", "person", "revision"),
    Index("items_by_label", "person", "kind", "label", "number"),
)

models = Table(
    "models",
    _tables,
    _person(),
    Column("arrays", LargeBinary, nullable=False),
    Column("takes", JSON, nullable=False),
    Column("turns", JSON, nullable=False),
)

# Whose takes went into the prior of whose model.
loans = Table("loans", _tables, _person("lender"), _person("borrower"))


def connect(address: str) -> Engine:
    """Make the tables if there are none."""
    url = make_url(address)
    if url.get_backend_name() == "sqlite":
        engine = create_engine(url, connect_args={"timeout": 120}, pool_timeout=120)
        event.listen(engine, "connect", _tune_sqlite)
    elif url.get_backend_name() in ("postgresql", "postgres"):
        url = url.set(drivername="postgresql+psycopg")
        engine = create_engine(url, pool_pre_ping=True, pool_timeout=120, hide_parameters=True)
    else:
        raise HomesvcError("The hub's database must be a postgresql:// or sqlite:/// address.")
    with engine.begin() as database:
        # Two processes may start at once on an empty database.
        lock = "BEGIN IMMEDIATE" if engine.name == "sqlite" else "SELECT pg_advisory_xact_lock(1)"
        database.execute(text(lock))
        formats.create(database, checkfirst=True)
        if (version := database.scalar(select(formats.c.version))) is None:
            _tables.create_all(database)
            database.execute(insert(formats).values(version=FORMAT))
        elif version != FORMAT:
            raise HomesvcError("The hub's database was made by another version of homesvc.")
    return engine


def _tune_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    # A box forgets what the hub has acknowledged, so each commit must reach the disk.
    connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
    )
