"""The commands. Only this package imports click, prints or chooses an exit code."""
