"""Object-relational mappers. None of them is ever imported."""
