"""Judges one change to one repository. A finding fails the check only if the change, and nothing older, causes it."""
