"""Abstract values and effects, and the operations on them. Knows nothing of how Python is evaluated."""
