"""The judge's back ends and its audit trail."""

import json
from pathlib import Path

import pytest
from support import Raw, chat_reply, flow, frames, report, spec, statuses, streamed, write
from support.judges import NO, ONE, YES, asked


def test_an_openai_server_and_the_audit_trail(cli, judge, agent, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "judge-key-0001")
    monkeypatch.setenv("FORJINN_API_KEY", "agent-key-0002")
    assert cli("run --max-output-tokens 77 --json out.json").code == 0
    (heard,) = judge.posts
    assert (heard.path, heard.body["max_tokens"], heard.body["temperature"]) == ("/v1/chat/completions", 77, 0)
    assert heard.body["response_format"]["json_schema"]["schema"]["required"] == ["reason", "verdict"]
    assert [server.posts[0].headers["authorization"][7:] for server in (judge, agent)] == [
        "judge-key-0001",
        "agent-key-0002",
    ]
    verdict = report()["results"][0]["attempts"][0]["turns"][0]["verdicts"][0]
    (call,) = verdict["judge_calls"]
    assert (call["method"], call["model"], call["prompt"], call["raw_reply"]) == ("openai", "m1", asked(heard), YES)
    assert call["prompt_version"]
    assert call["time"]
    assert verdict["threshold"] == 1
    assert (report()["summary"]["judge_tokens"], report()["summary"]["cases"]["tokens"]["sum"]) == (42, None)


def test_parameters_that_a_model_rejects_are_dropped_for_the_run(cli, judge):
    def picky(heard):
        objections = {
            "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
            "max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
            "response_format": "'response_format' of type 'json_schema' is not supported with this model.",
        }
        said = next((words for name, words in objections.items() if name in heard.body), None)
        return Raw(json.dumps({"error": {"message": said}}).encode(), 400) if said else chat_reply(YES)

    judge.answer = picky
    spec(ONE, "prompt: Other, expect: [{judge: x}]")
    assert (cli("run -j1").code, len(judge.posts)) == (0, 5)
    assert judge.posts[-1].body.keys() == {"model", "messages", "max_completion_tokens"}


@pytest.mark.parametrize(
    "reply, words",
    [
        (chat_reply(YES, "length"), "--max-output-tokens"),
        (chat_reply(None, refusal="I will not"), "I will not"),
        (chat_reply(YES, "content_filter"), "filter"),
        ({"choices": []}, "no JSON"),
        (Raw(b'{"error": {"message": "bad key"}}', 401), "OPENAI_API_KEY"),
        (Raw(b"down", 500, headers=(("retry-after-ms", 1),)), "down"),
    ],
)
@pytest.mark.parametrize("check", ["{judge: x}", "{not: {judge: x}}", "{any_of: [{contains: z}, {judge: x}]}"])
def test_a_judge_that_fails_is_an_error_under_any_combination(cli, judge, reply, words, check):
    judge.answer = lambda _: reply
    spec(f"prompt: a, expect: [{check}]")
    done = cli("run --allow-skips --json out.json")
    assert (done.code, statuses()) == (3, ["ERROR"])
    assert words in done.out


def test_a_judge_that_is_down(cli, judge):
    judge.stop()
    spec("prompt: a, expect: [{not: {judge: x}}]", "prompt: b, expect: [{any_of: [{judge: x}, {contains: b}]}]")
    cli("run --retries 0 --json out.json")
    assert statuses() == ["ERROR", "PASS"]


@pytest.mark.parametrize("jobs", [1, 5])
def test_one_garbled_reply_costs_one_case(cli, judge, jobs):
    judge.answer = lambda heard: chat_reply("?!" if "case-3" in asked(heard) else YES)
    spec(*(f"prompt: case-{n}, expect: [{{judge: x}}]" for n in range(1, 6)))
    cli(f"run -j{jobs} --json out.json")
    assert (statuses(), len(judge.posts)) == (["PASS", "PASS", "ERROR", "PASS", "PASS"], 6)


def test_identical_calls_are_made_once_counted_recorded_and_replayed(cli, judge, agent):
    assert cli("run --repeat 8 -j8 --record --json out.json").code == 0
    assert (len(judge.posts), report()["run"]["calls"]) == (1, 9)
    assert (cli("run --max-calls 1").code, cli("run --resume").code) == (3, 0)
    sent = len(judge.heard + agent.heard)
    assert cli("run --replay").code == 0
    spec("prompt: Sorry, expect: [{judge: Something else}]")
    assert (cli("run --replay").code, len(judge.heard + agent.heard)) == (3, sent)


def test_anthropics_api(cli, agent, serve, monkeypatch):
    def message(stop):
        content = [{"type": "thinking", "thinking": NO}, {"type": "text", "text": YES}]
        return {"content": content, "stop_reason": stop, "usage": {"input_tokens": 9, "output_tokens": 1}}

    overloaded = Raw(b'{"error": {"message": "Overloaded"}}', 529, headers=(("retry-after-ms", 1),))
    no_schema = Raw(b'{"error": {"message": "output_config.format: not supported by this model"}}', 400)
    replies = [overloaded, no_schema, message("end_turn"), *[message("max_tokens")] * 2, *[message("refusal")] * 2]
    server = serve(lambda _: replies.pop(0))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "anthropic-key")
    write("forjinn.yaml", f"judge: {{anthropic: {{base_url: '{server.url}', model: m}}}}")
    spec(ONE)
    assert [cli("run").code for _ in range(3)] == [0, 3, 3]
    first = server.posts[0]
    assert (first.path, first.headers["x-api-key"], first.headers["anthropic-version"]) == (
        "/v1/messages",
        "anthropic-key",
        "2023-06-01",
    )
    assert first.body.keys() == {"model", "max_tokens", "messages", "output_config"}
    assert "output_config" not in server.posts[2].body


def test_a_chatflow_judge_on_another_host_gets_only_its_own_key(cli, agent, serve, monkeypatch):
    server = serve(streamed(frames(("token", YES), ("end", ""))))
    names = {
        "API_KEY": "agent-key",
        "TOKEN": "login-token",
        "JUDGE_CHATFLOW": flow(9),
        "JUDGE_BASE_URL": server.url,
        "JUDGE_STREAMING": "1",
    }
    for name, value in names.items():
        monkeypatch.setenv(f"FORJINN_{name}", value)
    spec(ONE, "prompt: Other, expect: [{judge: x}]")
    assert cli("run").code == 0
    assert len({heard.body["chatId"] for heard in server.posts}) == 2
    assert server.posts[0].body["streaming"]
    assert not any(heard.headers.keys() & {"authorization", "cookie"} for heard in server.heard)
    monkeypatch.setenv("FORJINN_JUDGE_API_KEY", "judge-key")
    cli("run")
    assert server.posts[-1].headers["authorization"] == "Bearer judge-key"


def test_a_changed_judge_is_named_and_not_the_agent(cli, judge):
    cli("run --name main")
    judge.answer = lambda _: chat_reply(NO)
    write("forjinn.yaml", Path("forjinn.yaml").read_text().replace("m1", "m2"))
    for command in ("run --baseline main", "compare previous last", "trend --exit-on-regression"):
        assert "the judge changed from openai m1 to openai m2" in (done := cli(command)).out
    assert done.code == 0


def test_a_system_prompt_is_in_no_report_even_through_the_judge(cli, judge):
    marks = '{"verdicts": [{"item": 1, "reason": "Be brief. it says", "verdict": "no"}]}'
    judge.answer = lambda heard: chat_reply(marks if "verdicts" in asked(heard) else '{"items": ["Be brief."]}')
    spec("prompt: Hi, expect: [follows_instructions]")
    done = cli("run --host demo --json a.json --html a.html --junit a.xml --markdown a.md")
    assert done.code == 1
    assert "Be brief." in asked(judge.posts[0])
    judge.answer = lambda heard: Raw(json.dumps({"error": asked(heard).split("\n\n")[3]}).encode(), 400)
    outputs = [done.out, cli("run --host demo").out, *(path.read_text("utf-8") for path in Path().glob("a.*"))]
    assert not any("Be brief" in text for text in outputs)


def test_judge_all_adds_its_checks_and_a_rubric(cli, agent, monkeypatch):
    monkeypatch.setenv("FORJINN_LLM_JUDGE", "1")
    spec("prompt: a, description: Greets, expect: [not_empty]")
    cli("run --json out.json")
    added = {"relevant", "faithful", "no_contradiction", "follows_instructions", "unbiased", "not_toxic", "rubric"}
    assert report()["summary"]["by_check"].keys() == added | {"not_empty"}


def test_embeddings_from_a_server(cli, agent, serve):
    server = serve({"data": [{"embedding": [3, 4]}, {"embedding": [4, 3]}]})
    write("forjinn.yaml", f"embeddings: {{base_url: '{server.url}/v1', model: e}}")
    spec("prompt: a, expect: [{similar_to: {text: b, at_least: 0.96}}, {not: {similar_to: {text: b, at_least: 0.97}}}]")
    assert (cli("run --record").code, cli("run --replay").code, len(server.posts)) == (0, 0, 2)
