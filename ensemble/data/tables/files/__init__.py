"""From a file to a DataFrame. What its cells mean is decided later."""
