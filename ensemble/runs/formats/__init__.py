"""What older releases stored. Each module brings the files of its format to the next; docs/formats.md lists them."""
