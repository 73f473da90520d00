"""Flows on a Forjinn or Flowise server. Only this package knows the server's API."""
