"""What DDL says besides which tables exist: dependencies, schemas and sequences. Knows nothing of queries."""
