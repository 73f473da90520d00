"""The reference of checks, made from the checks themselves."""

import re
import textwrap
from collections.abc import Iterator

from forjinn_spec.authoring.yaml_text import inline
from forjinn_spec.checks.base import Check
from forjinn_spec.checks.catalog import Catalog, describe
from forjinn_spec.checks.combining import BUILT_IN_SETS, JUDGE_ALL
from forjinn_spec.checks.options import Option, options_of, takes_mapping
from forjinn_spec.model import Exchange, Reply
from forjinn_spec.text import listing

_INTRO = """# Checks

<!-- Made by `forjinn-spec checks --markdown`. Change the check's own docstring, not this page. -->

A check is a bare name, a name with a value, or a name with options. The value is the first option. Scores run from
0 to 1. A check that lacks its input is SKIP, and a blank answer fails every check that reads it.

Text is compared ignoring case, runs of white space, Unicode form and curly quotes. Beside `turns`, text checks read
the last reply, while `not_…`, `no_…`, safety, tool, node and budget checks read all of them.
"""


def first_sentence(kind: type[Check]) -> str:
    return re.split(r"(?<=\.) (?=[A-Z])", describe(kind))[0]


def _about(option: Option) -> str:
    default = option.default
    if option.required:
        return f"{option.description} Required."
    choices = f" One of {listing(option.schema['enum'], 'or')}." if "enum" in option.schema else ""
    unset = default is None or default is False or default in ("", ())
    return option.description + choices + ("" if unset else f" Default: {inline(default)}.")


def _options(kind: type[Check]) -> list[tuple[str, str]]:
    return [] if takes_mapping(kind) else [(option.key, _about(option)) for option in options_of(kind)]


def _answer(example: str | Reply | Exchange) -> str:
    return example if isinstance(example, str) else (example.reply if isinstance(example, Exchange) else example).answer


def explain(kind: type[Check]) -> Iterator[str]:
    yield from (kind.check_name, textwrap.fill(describe(kind), 100, initial_indent="  ", subsequent_indent="  "))
    if example := kind.example:
        yield f"\nExample\n  - {example.yaml}"
        if isinstance(example.passes, str):
            yield f"  passes: {example.passes}\n  fails:  {_answer(example.fails).strip() or '(a blank answer)'}"
    if options := _options(kind):
        yield "\nOptions"
        yield from (f"  {key:<16}{about}" for key, about in options)
    if kind.known_as:
        yield f"\nKnown as {listing(kind.known_as)}"


def reference_page(catalog: Catalog) -> str:
    parts = [_INTRO, "| Family | Checks |\n|---|---|"]
    for family, kinds in catalog.families():
        links = ", ".join(f"[`{kind.check_name}`](#{kind.check_name})" for kind in kinds.values())
        parts.append(f"| {family} | {links} |")
    parts.append("\n| Set | Checks, each of which may be skipped |\n|---|---|")
    sets = {**{f"use: {name}": names for name, names in BUILT_IN_SETS.items()}, "--judge-all": (*JUDGE_ALL, "rubric")}
    parts += (f"| `{name}` | {', '.join(f'`{check}`' for check in names)} |" for name, names in sets.items())
    for family, kinds in catalog.families():
        parts.append(f"\n## {family}")
        for kind in kinds.values():
            parts.append(f"\n### {kind.check_name}\n\n{describe(kind)}")
            parts += [f"\n```yaml\n- {kind.example.yaml}\n```"] if kind.example else []
            parts += [""] * bool(_options(kind)) + [f"- `{key}`: {about}" for key, about in _options(kind)]
            parts += [f"\nKnown as {listing(kind.known_as)}."] * bool(kind.known_as)
    return "\n".join(parts) + "\n"
