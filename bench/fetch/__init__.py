"""Fetches the public data that `sources.csv` lists: `cargo xtask fetch`."""
