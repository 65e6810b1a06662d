"""A text search for the places that name a resource and gave no flow. It never knows a parser or the interpreter.

`files` picks the live files, `matcher` finds every name in one pass, a name's rule says whether a place stands as a
use would, and `accounts` takes away the places that the scan explains. What is left are leads.
"""
