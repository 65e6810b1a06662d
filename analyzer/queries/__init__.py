"""The judgements that all reports share: who uses a resource, who supplies it, what reaches it, what casts doubt on it.

Knows only the result of a scan: no source file, log or output format.
"""
