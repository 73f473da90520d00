"""HTTP for agents and judges: deadlines, retries and TLS."""
