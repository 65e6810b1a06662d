"""The objects that web frameworks hand to application code: injected dependencies, services and the signed-in user.

These libraries give values their types, and follow them into templates. They know the ORM core, but no one ORM.
"""
