"""Whatever a release let people name still exists, and takes the same arguments in the same order."""

import json

import pytest

from release import surface

RELEASES = pytest.mark.parametrize("release", sorted(surface.SURFACES.glob("*.json")), ids=lambda path: path.stem)


def breaks(before, now):
    """How a call that fitted the parameters `before` could fail on those of `now`."""
    by_name = {each["name"]: each for each in now}
    found = []
    for position, old in enumerate(before):
        new = by_name.get(old["name"])
        if new is None or new["kind"] != old["kind"]:
            found.append(f"{old['name']} is gone, or is passed in another way")
        elif old["kind"] == "POSITIONAL_OR_KEYWORD" and now[position] is not new:
            found.append(f"{old['name']} has moved")
    needed_before = {each["name"] for each in before if each["required"]}
    found += [
        f"{name} is now required" for name, each in by_name.items() if each["required"] and name not in needed_before
    ]
    return found


@RELEASES
@pytest.mark.parametrize("part", ["commands", "pytest", "keys", "routes", "names"])
def test_nothing_is_gone(release, part):
    pinned = json.loads(release.read_text("utf-8"))[part]
    assert pinned
    assert set(pinned) - set(surface.surface()[part]) == set()


@RELEASES
def test_every_call_still_fits(release):
    today = surface.signatures()
    for name, before in json.loads(release.read_text("utf-8"))["signatures"].items():
        if name in surface.CALLED_BY_US:
            assert len(today[name]) == len(before), name
        else:
            assert breaks(before, today[name]) == [], name


def parameters(*names):
    return [{"name": name.rstrip("="), "kind": "POSITIONAL_OR_KEYWORD", "required": "=" not in name} for name in names]


@pytest.mark.parametrize(
    "now, is_break",
    [
        (parameters("a", "b=", "c="), False),
        (parameters("a=", "b="), False),
        (parameters("a"), True),
        (parameters("a", "c=", "b="), True),
        (parameters("a", "b"), True),
        (parameters("a", "renamed="), True),
    ],
)
def test_what_counts_as_a_break(now, is_break):
    assert bool(breaks(parameters("a", "b="), now)) == is_break
