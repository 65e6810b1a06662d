"""Evaluates Python: expressions, statements, calls, attributes and classes. The one place where recursion is mutual."""
