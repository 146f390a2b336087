"""Makes the tables and type stubs of gnomon.bindings from the vendors' headers: `python -m gnomon.bindings.generate`.

The build runs it before the package can be imported, so it imports nothing from outside this folder.
"""
