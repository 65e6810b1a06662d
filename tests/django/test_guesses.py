"""Flows that rest on the name of a variable say so, unless a caller confirms the model."""

import pytest

from tests.helpers import scan, write_files

DJANGO = """
from django.db import models

class Customer(models.Model): ...

class Order(models.Model):
    customer = models.ForeignKey(Customer, on_delete=models.CASCADE)

class Line(models.Model):
    order = models.ForeignKey(Order, on_delete=models.CASCADE, related_name="lines")

def empty(order):
    lines = order.lines.all()
    lines.update(amount=0)
"""
FLASK = """
from flask import Flask
from flask_sqlalchemy import SQLAlchemy

app, db = Flask(__name__), SQLAlchemy()
links = db.Table("order_tags", db.Column("order_id"), db.Column("tag_id"))

class Tag(db.Model): ...

class Order(db.Model):
    note = db.Column(db.Text)
    tags = db.relationship(Tag, secondary=links)
"""


def details_of(folder, source, resource):
    write_files(folder, {"shop/models.py": source})
    return [row[4] for row in scan(folder, "--jobs", 1).rows if resource in row]


@pytest.mark.parametrize(
    ("more", "is_guess"),
    [
        ("", True),
        ("    print(order.customer_id)\n", False),
        ("def reset():\n    empty(Order.objects.get(pk=1))\n", False),
    ],
)
def test_a_variable_that_is_named_after_a_model(tmp_path, more, is_guess):
    (details,) = details_of(tmp_path, DJANGO + more, "db:shop_line")
    assert ("guess: the model that the variable is named after" in details) is is_guess


@pytest.mark.parametrize("body", ["order.note = ''", "print(order.note); db.session.add(order)"])
def test_a_row_that_a_view_is_given(tmp_path, body):
    (details,) = details_of(tmp_path, f"{FLASK}\n@app.post('/<order>')\ndef edit(order):\n    {body}\n", "db:order")
    assert "guess: the model that the variable is named after" in details


@pytest.mark.parametrize("statement", ["db.session.add(Order(**data))", "form.populate_obj(Order.query.first())"])
def test_attributes_set_by_unknown_names_leave_a_doubt_on_link_tables(tmp_path, statement):
    write_files(tmp_path, {"shop.py": f"import wtforms\n{FLASK}\ndef fill(form, data):\n    {statement}\n"})
    leads = [line for line in scan(tmp_path, "--jobs", 1).stdout.splitlines() if line.startswith("# dfg-lead")]
    assert any("db:order_tags" in line and "access: write" in line for line in leads)
