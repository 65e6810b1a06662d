"""Tortoise ORM, its Pydantic schemas, its own migrations and Aerich's."""
