"""Logs in, runtime rows out. No literal of a log reaches a row or a message, and memory does not grow with the log."""
