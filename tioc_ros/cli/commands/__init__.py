"""One function per command. Its docstring is its help, and it does the slow imports itself."""
