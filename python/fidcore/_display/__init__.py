"""Shows results in a terminal, a notebook, Markdown or a data frame."""
