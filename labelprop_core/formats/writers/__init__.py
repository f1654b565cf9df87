"""One module for each format that is exported. `table.FORMATS` lists them."""
