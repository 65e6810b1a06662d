from tests.helpers import scan, write_files

VIEW = """
from flask import render_template
from flask_sqlalchemy import SQLAlchemy

class Book(SQLAlchemy().Model): ...

def show(book: Book):
    return render_template("book.html", book=book)
"""


def test_a_template_that_does_not_parse_is_reported(tmp_path):
    write_files(tmp_path, {"views.py": VIEW, "templates/book.html": "{% for x in %}"})
    warnings = scan(tmp_path, "--jobs", 1).stderr
    assert "templates/book.html" in warnings
    assert "not valid Jinja" in warnings
