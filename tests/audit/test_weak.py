"""`weak` finds checks that notice nothing."""

from support import spec


def test_weak(cli, demo, monkeypatch):
    spec(
        "name: blind, prompt: Where is A-17, expect: [{max_seconds: 30}]",
        "name: lax, prompt: Where is B-2, expect: [not_empty]",
        chatflow=2,
    )
    assert (cli("weak").code, "--record" in cli("weak").out) == (3, True)
    cli("run --record")
    monkeypatch.delenv("FORJINN_HOST")
    done = cli("weak")
    assert done.code == 1
    assert "blind: notices 0 of 6" in done.out
    assert "lax: notices 1 of 6" in done.out
    assert "dropped tool calls; add  - calls_tool: {name: lookup_order" in done.out
    assert cli("weak -k lax").code == 0
