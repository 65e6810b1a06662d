"""Attributes that are set by unknown names may be relationships, so a link table is not proven to have no writer."""

import pytest

from analyzer import api
from tests.helpers import write_files

MODELS = """
from sqlalchemy import Column, ForeignKey, Table
from sqlalchemy.orm import declarative_base, relationship
Base = declarative_base()
links = Table("links", Base.metadata, Column("post_id", ForeignKey("posts.id")))
class Tag(Base):
    __tablename__ = "tags"
class Post(Base):
    __tablename__ = "posts"
    tags = relationship(Tag, secondary=links)
"""


@pytest.mark.parametrize(
    ("statement", "expected"),
    [("Post(**data)", ["write"]), ("setattr(post, data.name, 1)", ["write"]), ("Post(title=data)", [])],
)
def test_link_table_gets_a_lead(tmp_path, statement, expected):
    root = write_files(tmp_path / "app", {"app.py": f"{MODELS}def change(post: Post, data):\n    {statement}\n"})
    found = [lead for lead in api.scan(root).leads if lead.kind == "escape" and lead.resource == "db:links"]
    assert [lead.access for lead in found] == expected
