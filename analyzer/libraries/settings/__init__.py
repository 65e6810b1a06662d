"""Settings and environment variables. A test's value never counts, and a secret's is never kept."""
