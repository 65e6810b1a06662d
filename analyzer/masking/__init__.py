"""Keeps secrets and personal data out of resource names, by putting `*` in their place.

A part of a name stays only when there is a reason to think it fixed. In code, being written out is that reason, so
`scanned` takes out only what has the shape or the place of a secret. A log shows fixed and variable parts alike, so
`logged` takes out those too, and then all but ordinary words and the words that a scan names.
"""
