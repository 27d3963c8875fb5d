"""One class for each kind of design. `registry` lists them."""
