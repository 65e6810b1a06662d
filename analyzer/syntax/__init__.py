"""Python source as a small tree of our own. A lowered module depends on its file's bytes alone."""
