"""One reader for each log format. Knows nothing of the interpreter."""
