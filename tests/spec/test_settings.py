"""Settings, and which source of them wins."""

import pytest
from support import report, spec, write


@pytest.mark.parametrize(
    "settings, words",
    [
        ("hots: demo", 'did you mean "host"?'),
        ("host: agents", "https://"),
        ("judge: {openai: {}}", "model"),
        ("plugins: [no.py]", "no.py"),
    ],
)
def test_settings_get_the_same_diagnostics(cli, settings, words):
    write("forjinn.yaml", settings)
    spec("prompt: a, expect: [not_empty]")
    done = cli("run")
    assert done.code == 2
    assert "forjinn.yaml:1:" in done.out
    assert words in done.out


def test_a_flag_beats_the_environment_which_beats_the_file(cli, serve, monkeypatch):
    servers = [serve() for _ in range(4)]
    write("forjinn.yaml", f"host: {servers[0].url}\nenvironments:\n  staging:\n    host: {servers[1].url}")
    spec("prompt: a, expect: [not_empty]")
    cli("run")
    cli("run --env staging")
    monkeypatch.setenv("FORJINN_HOST", servers[2].url)
    cli("run --env staging")
    cli("run --host", servers[3].url)
    assert [len(server.posts) for server in servers] == [1, 1, 1, 1]
    assert 'did you mean "staging"?' in cli("run --env stagin").out


def test_there_is_no_built_in_host_and_given_needs_none(cli):
    spec("prompt: a, expect: [not_empty]")
    assert (cli("run").code, "no host is set" in cli("run").out) == (2, True)
    write(
        "specs/a.yaml",
        "cases: [{given: {answer: 30, sources: x}, expect: [{contains: 30}, {source_count: 1}]}]",
    )
    assert cli("run --json out.json").code == 0
    assert report()["run"]["calls"] == 0
