"""What an author may have meant by a name that is not a check's."""

from collections.abc import Container

from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.options import options_of
from forjinn_spec.spec.schema import CASE_KEYS
from forjinn_spec.spec.tree import Map


def hint_for_unknown_check(name: str, siblings: Map | None, catalog: Catalog, set_names: Container[str]) -> str:
    """`siblings` is the mapping that holds the name, if it is a key."""
    sibling_names = list(siblings.values) if siblings else []
    for sibling in sibling_names:
        if sibling in catalog:
            option_keys = [option.key for option in options_of(catalog[sibling])]
            if name in option_keys:
                return f'it is an option of "{sibling}": write {sibling}: {{{option_keys[0]}: …, {name}: …}}'
    if name in CASE_KEYS:
        return f'"{name}" belongs beside "expect", not under it: reduce its indent'
    if name in set_names:
        return f"it is a set: write use: {name}"
    if name[:1] in "–—•" or "\u00a0" in name:
        return "retype this line: it holds a long dash, a bullet or a no-break space, where YAML needs - or a space"
    first_word, _, rest = name.replace(":", " ", 1).partition(" ")
    if first_word in catalog and rest and not catalog.lookup(name):
        return f"write {first_word}: {rest.strip()}, with a colon and a space"
    suggestion = catalog.suggest(name)
    if suggestion:
        return f'did you mean "{suggestion}"?'
    if " " in name:
        return f"to look for these words, write contains: {name[:40]}"
    return "see forjinn-spec checks"
