"""What is within a stated limit is accepted, and too many cases are refused before any is built."""

import pytest
from support import write

import forjinn_spec
from forjinn_spec.checks.base import Invalid
from forjinn_spec.checks.patterns import Pattern
from forjinn_spec.spec.compiler import Compiler
from forjinn_spec.spec.sandbox import render

UUID = "([0-9a-f]){8}-([0-9a-f]){4}-([0-9a-f]){4}-([0-9a-f]){4}-([0-9a-f]){12}"


@pytest.mark.parametrize("steps", [5001, 10_000])
def test_a_loop_may_take_the_stated_steps(steps):
    assert render("{% for i in range(n) %}x{% endfor %}", {"n": steps}) == "x" * steps


@pytest.mark.parametrize("source", ["{{ range(10001) | length }}", "{{ range(99999999999999999999999) }}"])
def test_a_longer_range_is_refused(source):
    with pytest.raises(Invalid, match="loops more than"):
        render(source, {})


@pytest.mark.parametrize("source", [UUID + ".{20}", f"{UUID} {UUID}", r"(a){400}\){400}[)]{400}"])
def test_repeats_side_by_side_do_not_multiply(source):
    assert Pattern(source).source == source


@pytest.mark.parametrize(
    "source", ["(a{400}[)]){400}", r"(a{400}\)){400}", "(?x)(a{400} #(\n){400}", "(a{300}){300}" * 20]
)
def test_repeats_that_would_fill_the_memory_are_refused(source):
    with pytest.raises(Invalid, match="repeats more than"):
        Pattern(source)


@pytest.mark.parametrize("last_file", ["c.yaml", "c.csv"])
def test_too_many_cases_are_refused_before_any_is_built(monkeypatch, last_file):
    write("specs/rows.csv", "n\n" + "1\n" * 100_000)
    for name in ("a.yaml", "b.yaml"):
        write(f"specs/{name}", "cases: [{each: rows.csv, prompt: '{{ n }}', expect: [not_empty]}]")
    one_case = {"c.yaml": "cases: [{prompt: a, expect: [not_empty]}]", "c.csv": "prompt,contains\na,b"}
    write(f"specs/{last_file}", one_case[last_file])
    monkeypatch.setattr(Compiler, "file", lambda *_: pytest.fail("a file was compiled"))
    with pytest.raises(forjinn_spec.Refused, match="more than 200,000 cases"):
        forjinn_spec.load("specs")
