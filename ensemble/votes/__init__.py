"""The states of a pair, the votes on them, the evidence of the table, and their files."""
