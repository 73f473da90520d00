"""Converting promptfoo's tests into cases. Nothing in them is run."""
