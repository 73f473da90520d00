"""Specs whose cases differ only in what they expect."""

from support import spec

PASS = "expect: [{contains: a}]"
FAIL = "expect: [{contains: z}]"


def numbered(*bodies):
    return spec(*(f"name: n{n}, prompt: a{n}, {body}" for n, body in enumerate(bodies)))
