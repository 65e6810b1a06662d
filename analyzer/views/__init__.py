"""Flows as a page, a diagram or a document. Never knows where a flow came from."""
