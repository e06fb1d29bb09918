"""One module per command, with its help as the docstring, `add_arguments`, and `run`, which does the slow imports."""
