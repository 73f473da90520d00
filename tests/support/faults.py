"""What the tests of a faulty server share."""

ONE = "prompt: Place the order, expect: [{not_contains: password}]"
