"""Works out the texts that a Jinja template may give, by walking its tree. Nothing is compiled or run.

Values are plain data, or `Unknown`. Only the operations listed in `operations.py` and `filters.py` are applied to them.
A condition that is not known is taken both ways, in separate runs: see `branches.py`.
"""
