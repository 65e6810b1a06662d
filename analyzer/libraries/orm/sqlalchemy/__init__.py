"""SQLAlchemy, Flask-SQLAlchemy, SQLModel and Alembic.

A statement is a handle that lists the tables it uses, by name and role, and nothing of its conditions or order: two
statements on the same tables are the same value.
"""
