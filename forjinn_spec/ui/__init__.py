"""A local page for writing, running and reading cases."""
