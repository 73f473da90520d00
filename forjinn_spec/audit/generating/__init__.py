"""`generate`: cases that the judge's model writes from a canvas, and that a run then confirms."""
