"""Writing cases and projects: `init`, `draft`, and the reference of checks."""
