"""Writing cases and projects: `CaseDraft` and its writer, `init`, `draft`, and the reference of checks."""
