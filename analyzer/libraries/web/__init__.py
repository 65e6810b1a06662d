"""The objects that web frameworks hand to application code: injected dependencies, services and the signed-in user.

These libraries only give values their types, and make no flow. They know the ORM core, but no one ORM.
"""
