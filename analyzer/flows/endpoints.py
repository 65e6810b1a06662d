"""What the analysis and the linker agree on about HTTP flows."""

INHERITED_RULE = "http.inherited"
"""Marks a call that is an HTTP request only if a route confirms it: `self.get("/users")` under an unscanned base."""
