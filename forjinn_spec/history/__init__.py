"""Finished results: the journal of a run, and the history of a project."""
