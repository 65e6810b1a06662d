"""Jupyter and Databricks notebooks, lowered as one Python module on the lines of their file."""
