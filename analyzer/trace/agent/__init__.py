"""What runs inside a traced process, on Python 3.8 or later.

It is copied out under another name, so it imports only itself and light parts of the standard library. It keeps no
counts, which a fork would double and a kill would lose: each access is sent at once, and the parent makes sense of it.
"""
