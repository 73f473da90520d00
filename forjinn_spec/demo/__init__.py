"""A small rule-based shop agent that speaks the real protocol, for trying things without a server."""
