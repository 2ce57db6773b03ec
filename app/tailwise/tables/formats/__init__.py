"""From a file's bytes or JSON rows to cells, and back."""
