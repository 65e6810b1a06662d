"""The abstract interpreter. Knows no library by name: it asks each `Library` what a call means."""
