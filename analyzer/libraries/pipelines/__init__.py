"""Orchestrators and the shell commands that they run. What each operator or hook moves is in the rules."""
