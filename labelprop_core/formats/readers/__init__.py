"""One module for each tool's layout. `table.READERS` lists them.

Each has `find(bundle, given)`, which returns None unless the files carry that layout's marks. `given` is the legend of
the user's own class list, and may be empty.
"""
