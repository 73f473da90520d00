"""`headers` in the settings, and in `Client`."""

from pathlib import Path

import pytest
from support import Raw, chat_reply, flow, spec, write

from forjinn_spec import Client, NoVerdict, Refused
from forjinn_spec.model import SECRET_MARK

SECRET = "gw-7Hq2Lm9Xv4Rt8Zk1"
HEADERS = "headers: {X-Team: support, X-Gate: {env: GATE}}"
CASE = "prompt: Hi, expect: [not_empty]"


@pytest.fixture
def server(serve, monkeypatch):
    monkeypatch.setenv("GATE", SECRET)
    server = serve()
    write("forjinn.yaml", f"host: {server.url}\n{HEADERS}\n")
    spec(CASE)
    return server


def add_settings(text):
    write("forjinn.yaml", Path("forjinn.yaml").read_text() + text + "\n")


def seen(server, name):
    return {heard.headers.get(name) for heard in server.heard}


@pytest.mark.parametrize("command", ["run", "run --stream", "run --clean-up", "doctor"])
def test_every_request_has_them(cli, server, monkeypatch, command):
    monkeypatch.setenv("FORJINN_API_KEY", "key-123456789")
    monkeypatch.setenv("FORJINN_TOKEN", "login-123456789")
    cli(command)
    assert (seen(server, "x-team"), seen(server, "x-gate")) == ({"support"}, {SECRET})


def test_the_doctor_names_them(cli, server):
    assert "every request to it has X-Team, X-Gate" in cli("doctor").out


@pytest.mark.parametrize("answer", [f"You sent {SECRET}", Raw(f'{{"message": "bad {SECRET}"}}'.encode(), 500)])
def test_an_echoed_secret_is_written_nowhere(cli, server, answer):
    server.answer = lambda _: answer
    spec("prompt: Hi, expect: [{contains: other}]")
    done = cli("run --record --report-json out.json --report-xml out.xml --report-html out.html")
    assert Path("out.json").exists()
    assert SECRET not in done.out
    assert [path for path in Path().rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()] == []


def test_a_replay_needs_no_variable(cli, server, monkeypatch):
    cli("run --record")
    monkeypatch.delenv("GATE")
    assert cli("run --replay").code == 0


@pytest.mark.parametrize("value, said", [(" ", "GATE is not set"), (f"{SECRET}\nX: y", "no header may have")])
def test_an_unfit_variable_is_refused_unsent(cli, server, monkeypatch, value, said):
    monkeypatch.setenv("GATE", value)
    done = cli("run")
    assert (done.code, server.heard) == (2, [])
    assert said in done.out
    assert SECRET not in done.out


@pytest.mark.parametrize(
    "headers, said",
    [
        ("{X Team: a}", "cannot be a header's name"),
        ('{X-A: "a\\r\\nb"}', "no header may have"),
        ("{X-A: é}", "no header may have"),
        ("{X-A: ''}", "empty"),
        ("{X-A: }", "X-A"),
        ("{content-length: 3}", "belongs to the connection"),
        ("{X-A: a, x-a: b}", "twice"),
        ("{X-Api-Key: abc}", "does not belong in the project"),
        ("{X-A: '${GATE}'}", "{env: VARIABLE}"),
        ("{X-A: {env: a-b}}", "variable's name"),
        ("{X-A: {evn: A}}", "env"),
        ("[a]", "headers"),
    ],
)
def test_an_illegal_header_is_refused_at_its_line(cli, server, headers, said):
    write("forjinn.yaml", f"host: {server.url}\nheaders: {headers}\n")
    done = cli("run")
    assert (done.code, server.heard) == (2, [])
    assert said in done.out
    assert "forjinn.yaml:2" in done.out


def test_a_number_is_sent_as_typed(cli, server):
    write("forjinn.yaml", f"host: {server.url}\nheaders: {{X-Version: 1.10, X-On: true}}\n")
    cli("run")
    assert (seen(server, "x-version"), seen(server, "x-on")) == ({"1.10"}, {"true"})


@pytest.mark.parametrize("flags", ["--host {}", "--env other"])
def test_another_host_gets_none_and_a_warning_says_so(cli, server, serve, flags):
    other = serve()
    add_settings(f"environments: {{other: {{host: '{other.url}'}}}}")
    done = cli("run", flags.format(other.url))
    assert seen(other, "x-team") | seen(other, "x-gate") == {None}
    assert f"not sent to {other.url}" in done.out


@pytest.mark.parametrize("is_elsewhere", [False, True])
def test_an_environment_inherits_only_on_the_same_server(cli, server, serve, is_elsewhere):
    target = serve() if is_elsewhere else server
    add_settings(f"environments: {{e: {{host: '{target.url}', headers: {{x-team: sales}}}}}}")
    assert "not sent" not in cli("run --env e").out
    assert (seen(target, "x-team"), seen(target, "x-gate")) == ({"sales"}, {None if is_elsewhere else SECRET})


def test_without_a_host_in_the_file_they_are_for_the_one_named(cli, server):
    write("forjinn.yaml", HEADERS)
    cli("run --host", server.url)
    assert seen(server, "x-gate") == {SECRET}


def test_two_sides_on_two_servers_do_not_share_a_secret(cli, server, serve):
    other = serve()
    write("forjinn.yaml", f"{HEADERS}\nenvironments: {{a: {{host: '{server.url}'}}, b: {{host: '{other.url}'}}}}")
    assert "GATE would be sent to both" in cli("run --env a --versus b").out
    assert server.heard + other.heard == []


def test_a_redirect_gets_none(cli, server, serve):
    other = serve()
    server.answer = server.lookup = lambda _: Raw(status=307, headers=(("Location", other.url),))
    assert "redirects to" in cli("run").out
    assert other.heard == []


@pytest.mark.parametrize("judge", ["{{openai: {{base_url: '{}', model: m}}}}", "{{host: '{}', chatflow: {}}}"])
def test_a_judge_elsewhere_gets_none(cli, server, serve, judge):
    other = serve(chat_reply("{}"))
    add_settings("judge: " + judge.format(other.url, flow(2)))
    spec("prompt: Hi, expect: [{judge: It is polite}]")
    cli("run")
    assert seen(other, "x-team") | seen(other, "x-gate") == {None}


def test_the_page_sends_them_and_does_not_move_them_to_another_server(server, serve, client):
    client.post("/connect/check")
    assert seen(server, "x-gate") == {SECRET}
    other = serve()
    answer = client.post("/connect", data={"address": other.url, "move_to": other.url})
    assert "meant for one server" in answer.text
    assert other.heard == []


def test_a_refusal_names_the_headers_that_may_be_its_cause(cli, server):
    write("forjinn.yaml", f"host: {server.url}\nheaders: {{X-Request-From: internal, X-Gate: {{env: GATE}}}}")
    server.answer = lambda _: Raw(b'{"message": "Invalid or Missing token"}', 401)
    out = " ".join(cli("run").out.split())
    assert "can make a server ignore the key" in out
    assert "check the value of X-Gate" in out


def test_a_clients_cookies_join_the_login(serve):
    server = serve()
    client = Client(server.url, keys={"FORJINN_TOKEN": "login"}, headers={"cookie": "gate=1; token=old"})
    client.conversation(flow(1)).send("Hi")
    assert server.posts[0].headers["cookie"] == "gate=1; token=login"


def test_a_key_is_not_silently_replaced(serve):
    server = serve()
    client = Client(server.url, keys={"FORJINN_API_KEY": "key"}, headers={"authorization": "Basic abc"})
    with pytest.raises(NoVerdict, match="cannot both be sent"):
        client.conversation(flow(1)).send("Hi")
    assert server.heard == []


@pytest.mark.parametrize("headers", [{"X A": "b"}, {"X-A": "b\nc"}, {"Host": "b"}, {"X-A": None}])
def test_a_client_refuses_an_illegal_header(serve, headers):
    with pytest.raises(Refused):
        Client(serve().url, headers=headers)


ECHOED = {"header": "gate-0123456789", "key": "key-abcdefghijkl", "login": "login-9876543210"}


@pytest.mark.parametrize("status", [401, 500, 502])
@pytest.mark.parametrize("way", ["send", "stream"])
def test_a_clients_error_repeats_none_of_its_secrets(serve, status, way):
    server = serve(lambda heard: Raw(f"bad: {' '.join(ECHOED.values())}".encode(), status, "text/plain"))
    keys = {"FORJINN_API_KEY": ECHOED["key"], "FORJINN_TOKEN": ECHOED["login"]}
    client = Client(server.url, keys=keys, headers={"X-Gate": ECHOED["header"]})
    for _ in range(2):  # A refusal is remembered, and raised again.
        with pytest.raises(NoVerdict) as raised:
            list(getattr(client.conversation("abc"), way)("Hello"))
        assert f"bad: {SECRET_MARK} {SECRET_MARK} {SECRET_MARK}" in raised.value.message
        assert not any(secret in f"{raised.value} {raised.value!r}" for secret in ECHOED.values())


def test_a_clients_ping_repeats_no_header(serve):
    server = serve()
    server.lookup = lambda heard: Raw(f"bad: {SECRET}".encode(), 502, "text/plain")
    with pytest.raises(NoVerdict) as raised:
        Client(server.url, headers={"X-Gate": SECRET}).ping()
    assert raised.value.message == f"the server answered HTTP 502: bad: {SECRET_MARK}"


def test_a_runs_error_keeps_a_header_that_is_no_secret(cli, server):
    server.answer = lambda heard: Raw(b"no team is called support", 500, "text/plain")
    assert "no team is called support" in cli("run").out
