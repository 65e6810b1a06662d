"""Loads and checks rule files. Cannot tell one library from another."""
