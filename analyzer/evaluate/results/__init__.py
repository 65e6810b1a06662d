"""Turns the summaries of a finished evaluation into placed flows."""
