"""A scan as a whole: find, lower, analyse each repository, link them."""
