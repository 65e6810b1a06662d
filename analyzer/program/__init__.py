"""Modules, imports and settings files of the scanned repositories. Knows no library."""
