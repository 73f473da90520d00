"""Mocked tools, in temporary copies of a flow."""
