"""Reads dbt projects: the tables that they build, under the names that dbt gives them, and what each one reads.

It never runs dbt or a template, and knows nothing of the Python interpreter.
"""
