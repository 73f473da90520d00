"""`--watch`."""

from support import spec


def test_watch_runs_again_when_a_spec_changes(spawn, agent):
    def until(words):
        assert any(words in line for line in iter(process.stdout.readline, ""))

    spec("prompt: a, expect: [{contians: a}]")
    process = spawn("run --watch --junit out.xml")
    until("Watching")
    spec("prompt: a, expect: [{contains: a}]")
    until("1 passed")
    spec("prompt: a, expect: [{contains: zz}]")
    until("1 failed")
    assert len(agent.posts) == 2
