"""What all ORMs share: models, columns and relations, and the flows of querying, loading, saving and deleting rows.

It never knows an ORM's class or method names. An ORM's own package turns its API into calls of `Orm`.
"""
