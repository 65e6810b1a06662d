"""Runs a command and records its flows. Values pass through a pipe and memory only: none reaches a file."""
