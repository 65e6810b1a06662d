"""Judges flows against logs, and against each other. Knows only rows: never source code, never a log's own format."""
