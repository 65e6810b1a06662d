"""Repositories and their files, on disk or at a git ref; the cache; the worker pool. Knows no grammar."""
