"""One module a suite, each with a `run` function that prints its rows."""
