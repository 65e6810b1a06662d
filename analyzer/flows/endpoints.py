"""What the analysis and the linker agree on about HTTP flows."""

import re

API_PREFIX = re.compile(r"api|rest|internal|public|v?\d+(?:\.\d+)?")
"""A segment of a path that says nothing about what is asked for."""
INHERITED_RULE = "http.inherited"
"""Marks a call that is an HTTP request only if a route confirms it: `self.get("/users")` under an unscanned base."""
SENT_BY_CLIENT = "an object that is named as a client is given a verb and a URL"
"""As a `guess`, marks such a call that is a request even if no route confirms it."""
ASSUMED_RULE = "http.assumed"
"""Marks a request whose URL could not be followed, and is taken to be the path that its function was given. It keeps
that name only if a route fits."""
FROM_RESPONSE = "it comes from an HTTP response"
"""The reason why a name that is read from a response is unknown."""
OPERATION_RULE = "openapi.operation"
"""Marks a call that names an operation in place of a path. It meets the route whose function has that name."""
SPELLED_OUT = "its callers complete its URL"
"""As a `guess`, marks a request in the client's method that spells out its path, while its flows are at the callers.
It is kept only if it fits a route that one of those meets."""
