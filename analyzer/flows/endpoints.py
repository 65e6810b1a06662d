"""What the analysis and the linker agree on about HTTP rows."""

HOSTS_KEY = "hosts"
"""On a route's row until it is linked: the names under which its repository's other services reach it."""

INHERITED_RULE = "http.inherited"
"""Marks a call that is an HTTP request only if a route confirms it: `self.get("/users")` under an unscanned base."""
