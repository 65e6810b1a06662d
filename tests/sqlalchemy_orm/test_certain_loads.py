"""A relation of a row that the function has just fetched is certainly loaded. Any other only may be."""

import pytest

from analyzer import api
from tests.helpers import write_files

SQLALCHEMY = """
from sqlalchemy import Column, ForeignKey, Integer, select
from sqlalchemy.orm import declarative_base, relationship
Base = declarative_base()
class Choir(Base):
    __tablename__ = "choir"
    id = Column(Integer, primary_key=True)
    singers = relationship("Singer", backref="choir")
class Singer(Base):
    __tablename__ = "singer"
    id = Column(Integer, primary_key=True)
    choir_id = Column(ForeignKey("choir.id"))
"""
PEEWEE = """
from peewee import ForeignKeyField, Model
class Choir(Model): ...
class Singer(Model):
    choir = ForeignKeyField(Choir)
    former = ForeignKeyField(Choir, null=True)
"""
TORTOISE = """
from tortoise import Model, fields
class Choir(Model): ...
class Singer(Model):
    choir = fields.ForeignKeyField("models.Choir")
"""


@pytest.mark.parametrize(
    ("models", "fetch", "read", "is_certain"),
    [
        (SQLALCHEMY, "db.get(Choir, 1)", "row.singers", True),
        (SQLALCHEMY, "db.scalar(select(Choir))", "row.singers", True),
        (SQLALCHEMY, "db.query(Choir).options(chosen).first()", "row.singers", False),
        (SQLALCHEMY, "db.get(Singer, 1)", "row.choir", False),
        (PEEWEE, "Singer.get_by_id(1)", "row.choir", True),
        (PEEWEE, "Singer.get_by_id(1)", "row.former", False),
        (PEEWEE, "Singer.select().join(chosen).get()", "row.choir", False),
        (TORTOISE, "await Singer.get(id=1)", "await row.choir", True),
        (TORTOISE, "await Singer.get(id=1).select_related(chosen)", "await row.choir", False),
    ],
)
def test_first_read(tmp_path, models, fetch, read, is_certain):
    source = f"{models}async def show(db, chosen):\n    row = {fetch}\n    return {read}\n"
    flows = api.scan(write_files(tmp_path / "app", {"app.py": source.lstrip()})).flows
    loads = [flow.details.may for flow in flows if flow.location.line == len(source.strip().splitlines())]
    assert loads == ["" if is_certain else "lazy load"]
