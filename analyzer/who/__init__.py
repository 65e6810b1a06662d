"""Who writes and who reads a resource, what reaches them, and how each flow came about."""
