"""Paths into JSON."""

import pytest

from forjinn_spec.checks.json_paths import value_at

DATA = {
    "a.b": "dotted",
    "a": {"b": "nested", "c": "only nested"},
    "items": [{"id": "x", "price": 5}, {"id": "y", "price": 20}],
    "order-id": 17,
    "first name": "Ada",
    "7": "seven",
    "größe": "M",
    "@type": "Order",
    "why?": "because",
    "back\\slash": "kept",
    "zero": 0,
    "none": None,
}


@pytest.mark.parametrize(
    "path, value",
    [
        ("$", DATA),
        ('$["a.b"]', "dotted"),
        ("['a.b']", "dotted"),
        ("$.a.b", "nested"),
        ("a.b", "nested"),
        (".a.b", "nested"),
        ("$a.b", "nested"),
        ("a[b]", "nested"),
        ("$.'a'.'b'", "nested"),
        ("items.0.id", "x"),
        ("items.-1.id", "y"),
        ("items[01].id", "y"),
        ("$.items.[1].id", "y"),
        ("$.items['1'].id", "y"),
        ("$.order-id", 17),
        ("first name", "Ada"),
        ("$[7]", "seven"),
        ("größe", "M"),
        ("@type", "Order"),
        ("why?", "because"),
        ("back\\slash", "kept"),
        ("zero", 0),
        ("$.items[?@.price > 10].id", "y"),
        ("items[?(@.id == 'x')].price", 5),
        ("$..c", "only nested"),
    ],
)
def test_a_path_selects_its_value(path, value):
    assert value_at(path, DATA) == value


@pytest.mark.parametrize(
    "path, words",
    [
        ("absent", "has nothing at"),
        ("none", "has nothing at"),
        ("items[2]", "has nothing at"),
        ("a.b[0]", "has nothing at"),
        ("$['a.c']", "has nothing at"),
        ("a\tb\x01", "has nothing at"),
        ("$.items[?@.price > 99].id", "has nothing at"),
        ("$.items[*].id", "selects 2 values"),
        ("$..id", "selects 2 values"),
        ("$.items[0,1]", "selects 2 values"),
        ("$.items[?@.price >].id", "cannot be followed"),
        ("$.items[?match(@.id, 'x')]", "cannot be followed"),
    ],
)
def test_a_path_without_exactly_one_value_is_an_error(path, words):
    with pytest.raises(ValueError, match=words):
        value_at(path, DATA)
