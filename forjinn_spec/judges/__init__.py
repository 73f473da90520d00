"""Judge back ends, and embedding models."""
