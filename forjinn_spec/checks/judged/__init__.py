"""Checks that a judge decides. Each is data over the two shapes in `shapes`."""
