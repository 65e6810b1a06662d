"""Object-relational mappers: `core` holds what they share, and each other package reads one ORM's API."""
