"""Flows, their names and their TSV. Knows no parser."""
