"""Where replies come from: the `Agent` protocol, its kinds, and recordings."""
