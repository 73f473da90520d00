"""Record and replay."""

from pathlib import Path

from support import Raw, flow, report, spec, statuses, write

from forjinn_spec.http.transport import Server


def recorded():
    return {path: path.read_text("utf-8") for path in Path("recordings").rglob("*.json")}


def test_nothing_is_cached_unless_replay_is_asked_for(cli, agent, monkeypatch):
    spec("prompt: a, repeat: 4, expect: [{contains: a}]")
    assert (cli("run --record").code, len(agent.posts)) == (0, 4)
    agent.answer = lambda _: "edited"
    assert (cli("run").code, len(agent.posts)) == (1, 8)
    monkeypatch.setenv("FORJINN_OFFLINE", "1")
    done = cli("run --junit a.xml --json a.json --markdown a.md --html a.html")
    assert (done.code, len(agent.posts)) == (0, 8)
    assert all("replay" in text for text in (done.out, *(path.read_text("utf-8") for path in Path().glob("a.*"))))
    assert "only 4 attempts" in cli("run --repeat 5").out


def test_the_whole_suite_replays_with_no_host_and_no_network(cli, repository, monkeypatch):
    assert cli("run --record --recordings tapes --json live.json").code == 0
    write("forjinn.yaml", Path("forjinn.yaml").read_text().replace("host: demo", ""))
    monkeypatch.delattr(Server, "send")
    assert cli("run --replay --recordings tapes --json out.json").code == 0
    assert report()["summary"]["cases"] == report("live.json")["summary"]["cases"]


def test_replay_judges_with_todays_checks_and_survives_a_rename(cli, agent):
    spec("name: old, prompt: Where is my parcel, expect: [{contains: parcel}]")
    cli("run --record")
    spec("name: new, prompt: Where is my parcel, expect: [{contains: letter}]")
    assert cli("run --replay").code == 1


def test_a_changed_prompt_or_flow_names_the_nearest_recording(cli, agent):
    spec("prompt: Where is my parcel, expect: [not_empty]", "prompt: Zzz, expect: [not_empty]")
    cli("run --record")
    spec(
        "prompt: Where is my parcel now, expect: [not_empty]", f"prompt: Zzz, chatflow: {flow(2)}, expect: [not_empty]"
    )
    done = cli("run --replay --json out.json")
    assert statuses() == ["ERROR"] * 2
    assert "where-is-my-parcel-" in done.out
    assert "another chatflow" in done.out


def test_errors_are_never_recorded_and_a_damaged_file_is_an_error(cli, agent):
    agent.answer = lambda heard: Raw(b"{}", 500) if heard.question == "bad" else "ok"
    spec("prompt: bad, expect: [not_empty]", "prompt: good, expect: [not_empty]")
    cli("run --record")
    (path,) = recorded()
    path.write_text("<<<<<<< HEAD")
    assert "is damaged" in cli("run --replay --json out.json").out
    assert statuses() == ["ERROR"] * 2


def test_a_recording_holds_only_what_checks_read_and_is_quiet_in_diffs(cli, agent):
    http = {"name": "httpAgentflow", "input": {"headers": [{"value": "PRIVATE"}]}, "output": {"content": "ok"}}
    model = {"name": "llmAgentflow", "input": {"messages": [{"role": "system", "content": "PRIVATE"}]}}
    agent.answer = lambda _: {
        "text": "café",
        "agentFlowExecutedData": [{"status": "FINISHED", "data": d} for d in (http, model)],
    }
    spec("prompt: a, expect: [not_empty]")
    cli("run --record")
    first = recorded()
    cli("run --record")
    assert recorded() == first
    assert all("PRIVATE" not in text and '\n          "answer": "café"' in text for text in first.values())


def test_a_demo_or_replayed_run_is_no_baseline_for_a_live_one(cli, agent):
    spec("prompt: a, expect: [not_empty]")
    cli("run --host demo --record --name demo --json demo.json")
    cli("run --replay --name replayed")
    assert [cli("run --baseline", name).code for name in ("demo", "demo.json", "replayed", "last")] == [2] * 4
