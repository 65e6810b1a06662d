"""The columns that code uses through an ORM.

While the interpreter runs, `library.py` only takes notes, so asking for columns cannot change the flows of tables. The
notes are read at the end, when every model is known.
"""
