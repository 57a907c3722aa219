"""One module for each file format. `detect` chooses among them."""
