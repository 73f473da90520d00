"""--clean-up, `clean`, and signals that come before the deleting is done."""

import json
import os
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest
from support import chat_reply, flow, report, spec, write
from support.admin_server import AdminApi, failure, flow_row
from support.judges import ONE, YES

from forjinn_spec.agents.flowise.chat_ids import is_ours, new_chat_id
from forjinn_spec.agents.leftovers import Leftover, LeftoverKind
from forjinn_spec.history.leftovers import RecordFile
from forjinn_spec.runs import signals
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.request import Request
from forjinn_spec.runs.wiring import Services
from forjinn_spec.spec.plan import AgentRef, Target
from forjinn_spec.ui import app

KEY = "FORJINN_API_KEY"
COPY_NAME = "forjinn-spec copy 0123456789abcdef of Orders"
TOOL_NAME = "forjinn_spec_tool_0123456789abcdef"
COPY = Leftover(LeftoverKind.COPY, COPY_NAME, KEY, flow(2))
HELLO = "prompt: Hello, expect: [not_empty]"
CUSTOMER = (flow(1), "customer")


@pytest.fixture
def admin(agent):
    """A server with a customer's chat on it."""
    api = AdminApi(agent)
    api.messages.append(CUSTOMER)
    api.add_execution(*CUSTOMER)
    return api


@pytest.fixture
def with_copy(admin):
    admin.rows["chatflows"][flow(2)] = flow_row(2, name=COPY_NAME)


def sessions(admin):
    return [row["sessionId"] for row in admin.rows["executions"].values()]


def on_record(host, *leftovers, killed=True):
    record = RecordFile(Path.cwd(), host)
    for leftover in leftovers:
        record.add(leftover)
    if killed:
        record.release()
    return record


def test_clean_up_deletes_each_chat_by_its_id(cli, admin):
    spec(HELLO, "prompt: crash, expect: [not_empty]")
    cli("run --clean-up --json out.json")
    chat_ids = [result["attempts"][0]["chat_ids"][0] for result in report()["results"]]
    deleted = [heard.path for heard in admin.heard("DELETE", "chatmessage")]
    assert sorted(deleted) == sorted(f"/api/v1/chatmessage/{flow(1)}?sessionId={each}" for each in chat_ids)
    assert (admin.messages, sessions(admin)) == ([CUSTOMER], ["customer"])


def test_chats_stay_without_the_flag(cli, admin):
    spec(HELLO)
    cli("run")
    assert is_ours(admin.messages[-1][1])


def test_pytest_cleans_up_too(pytester, admin):
    spec(HELLO)
    pytester.runpytest_inprocess("--forjinn-specs", "--forjinn-clean-up").assert_outcomes(passed=1)
    assert admin.messages == [CUSTOMER]


def test_a_server_that_ignores_filters_is_asked_to_delete_nothing(cli, admin):
    admin.ignores_filters = True
    spec(*(f"prompt: n{number}, expect: [not_empty]" for number in range(5)))
    assert "5 chats could not be deleted" in cli("run --clean-up").out
    assert admin.heard("DELETE", "") == []


def test_a_shared_session_is_left_with_a_warning(cli, admin):
    admin.session = "customer"
    spec(HELLO)
    assert "another session id" in cli("run --clean-up").out
    assert admin.messages == [CUSTOMER, CUSTOMER]


def test_a_crash_that_the_key_cannot_see_is_mentioned(cli, admin):
    admin.instead["GET", "executions"] = failure("Forbidden", 403)
    spec("prompt: crash, expect: [not_empty]")
    assert "may still be on the server" in cli("run --clean-up").out


def test_the_chats_of_a_sub_flow_go_too(cli, admin):
    caller = {"id": "call_0", "data": {"inputs": {"executeFlowSelectedFlow": flow(2)}}}
    admin.rows["chatflows"] = {flow(1): flow_row(nodes=[caller]), flow(2): flow_row(2, nodes=[caller])}
    admin.instead["POST", "prediction"] = lambda heard: admin.messages.append((flow(2), heard.body["chatId"]))
    spec(HELLO)
    cli("run --clean-up")
    assert admin.messages == [CUSTOMER]


def test_a_judges_chats_go_too_with_its_own_key(cli, admin, serve, monkeypatch):
    monkeypatch.setenv(KEY, "agents-key")
    monkeypatch.setenv("FORJINN_JUDGE_API_KEY", "judges-key")
    other = AdminApi(serve(chat_reply(YES)))
    write("forjinn.yaml", f"judge: {{chatflow: {flow(1)}, host: '{other.server.url}'}}")
    spec(ONE)
    cli("run --clean-up")
    assert other.heard("POST", "prediction")
    assert other.messages == []
    on_record(other.server.url, Leftover(LeftoverKind.CHAT, new_chat_id(), "FORJINN_JUDGE_API_KEY", flow(1)))
    assert "Deleted 1 chat" in cli("clean").out
    assert {heard.headers["authorization"] for heard in other.server.heard} == {"Bearer judges-key"}


@pytest.mark.parametrize(("flags", "is_shown"), [("", True), ("--public", False)])
def test_a_private_report_shows_the_chat_id_of_a_failure(cli, admin, flags, is_shown):
    spec("prompt: Hello, expect: [{contains: Bye}]")
    cli(f"run --html out.html {flags}")
    assert (admin.messages[-1][1] in Path("out.html").read_text("utf-8")) is is_shown


@pytest.mark.parametrize("command", ["clean", "run"])
@pytest.mark.parametrize("id_is_known", [True, False])
def test_what_a_dead_run_left_is_deleted(cli, admin, with_copy, command, id_is_known):
    admin.rows["tools"]["t1"] = {"id": "t1", "name": TOOL_NAME}
    chat_id = new_chat_id()
    admin.add_execution(flow(2), new_chat_id(), "INPROGRESS")
    admin.messages.append((flow(1), chat_id))
    record = on_record(
        admin.server.url,
        Leftover(LeftoverKind.COPY, COPY_NAME, KEY, flow(2) if id_is_known else ""),
        Leftover(LeftoverKind.TOOL, TOOL_NAME, KEY, "t1" if id_is_known else ""),
        Leftover(LeftoverKind.CHAT, chat_id, KEY, flow(1)),
    )
    spec(HELLO)
    assert cli(command).code == 0
    assert (list(admin.rows["chatflows"]), admin.rows["tools"]) == ([flow(1)], {})
    assert (flow(1), chat_id) not in admin.messages
    assert {row["agentflowId"] for row in admin.rows["executions"].values()} == {flow(1)}
    assert not record.path.exists()


def test_a_dry_run_only_reads(cli, admin, with_copy):
    record = on_record(admin.server.url, COPY, Leftover(LeftoverKind.CHAT, new_chat_id(), KEY, flow(1)))
    assert f'Would delete the copy "{COPY_NAME}"\n  Would delete 1 chat' in cli("clean --dry-run").out
    assert {heard.method for heard in admin.server.heard} == {"GET"}
    assert record.path.exists()


def test_the_copy_of_a_run_that_is_going_is_left(cli, admin, with_copy):
    record = on_record(admin.server.url, COPY, killed=False)
    cli("clean")
    record.release()
    assert admin.server.heard == []


@pytest.mark.parametrize(
    "edited",
    [
        Leftover(LeftoverKind.COPY, "Orders", KEY, flow(1)),
        Leftover(LeftoverKind.COPY, "Orders", KEY),
        Leftover(LeftoverKind.COPY, COPY_NAME, KEY, flow(1)),
        Leftover(LeftoverKind.COPY, COPY_NAME, KEY, f"{flow(1)}?"),
        Leftover(LeftoverKind.TOOL, "refund", KEY, "t1"),
        Leftover(LeftoverKind.TOOL, TOOL_NAME, KEY, "t1"),
        Leftover(LeftoverKind.CHAT, "customer", KEY, flow(1)),
        Leftover(LeftoverKind.CHAT, "", KEY, flow(1)),
    ],
)
def test_an_edited_record_deletes_nothing_of_others(cli, admin, edited):
    admin.rows["tools"]["t1"] = {"id": "t1", "name": "refund"}
    on_record(admin.server.url, edited)
    assert "Left alone" in cli("clean").out
    assert admin.heard("DELETE", "") == []


def test_of_a_copy_that_is_gone_only_our_executions_are_deleted(cli, admin):
    admin.add_execution(flow(2), "theirs")
    admin.add_execution(flow(2), new_chat_id())
    on_record(admin.server.url, COPY, Leftover(LeftoverKind.CHAT, new_chat_id(), KEY, flow(2)))
    assert cli("clean").code == 0
    assert sessions(admin) == ["customer", "theirs"]


def test_a_record_cannot_send_the_server_another_secret(cli, admin, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-host")
    on_record(admin.server.url, Leftover(LeftoverKind.COPY, COPY_NAME, "OPENAI_API_KEY", flow(2)))
    assert cli("clean").code == 3
    assert admin.server.heard == []


def test_the_record_of_another_host_is_only_mentioned(cli, admin, serve):
    other = serve()
    on_record(other.url, COPY)
    assert f"also left something on {other.url}" in cli("clean").out
    assert other.heard + admin.server.heard == []


def test_damaged_lines_do_not_hide_the_others(cli, admin, with_copy):
    record = on_record(admin.server.url, COPY)
    record.path.write_bytes(b'\xff\n[1]\n{"kind": {}}\n' + record.path.read_bytes() + b'{"host": "ht')
    assert "4 damaged lines" in cli("clean").out
    assert list(admin.rows["chatflows"]) == [flow(1)]


def test_what_could_not_be_deleted_is_tried_again(cli, admin, with_copy):
    on_record(admin.server.url, COPY)
    admin.instead["DELETE", "chatflows"] = failure("Forbidden", 403)
    spec(HELLO)
    assert "run `forjinn-spec clean`" in cli("run").out
    assert "lacks the permission `agentflows:delete`" in cli("clean").out
    del admin.instead["DELETE", "chatflows"]
    assert "Deleted the copy" in cli("clean").out


def test_the_page_deletes_the_copy_of_an_open_chat_when_it_ends(admin, monkeypatch):
    project = Project(Request())
    ref = AgentRef(flow(1), edited=json.dumps(flow_row()))

    def interrupt(server):
        server.server_close()
        raise KeyboardInterrupt

    monkeypatch.setattr("werkzeug.serving.BaseWSGIServer.serve_forever", interrupt)
    with ExitStack() as open_chat:
        Services(project, open_chat).live_agent(ref).start(Target(ref))
        assert len(admin.rows["chatflows"]) == 2
        with pytest.raises(KeyboardInterrupt):
            app.serve(project, 0, print)
        assert list(admin.rows["chatflows"]) == [flow(1)]


@pytest.mark.parametrize(
    ("answer", "finding"), [(None, "ok       copies"), (failure("No", 403), "`agentflows:create`")]
)
def test_doctor_says_whether_the_key_can_make_copies(cli, admin, answer, finding):
    admin.instead["POST", "chatflows"] = answer
    spec(HELLO, top="unmocked: block")
    assert finding in cli("doctor").out
    assert list(admin.rows["chatflows"]) == [flow(1)]


def test_clean_needs_no_host_when_nothing_was_left(cli):
    assert cli("clean").out == "Nothing to delete.\n"


@pytest.mark.parametrize(("presses", "steps"), [(1, ["told", "deleted"]), (2, ["told"])])
def test_deleting_outlasts_one_ctrl_c_and_not_two(presses, steps):
    done = []

    def delete():
        with signals.putting_off_a_signal(lambda: done.append("told")):
            for _ in range(presses):
                signal.raise_signal(signal.SIGINT)
            done.append("deleted")

    with signals.handling([signal.SIGINT], signal.default_int_handler), pytest.raises(KeyboardInterrupt):
        delete()
    assert done == steps


def test_sigterm_unwinds_first_and_is_then_passed_on(monkeypatch):
    send = signal.raise_signal
    passed_on = []
    monkeypatch.setattr(signal, "raise_signal", passed_on.append)
    with pytest.raises(KeyboardInterrupt), signals.ending_in_order():
        send(signal.SIGTERM)
    assert passed_on == [signal.SIGTERM]


def killed_during_a_chat(admin, flow_type):
    admin.rows["chatflows"][flow(1)]["type"] = flow_type
    chat = Leftover(LeftoverKind.CHAT, new_chat_id(), KEY, flow(1))
    return chat, on_record(admin.server.url, chat)


def test_messages_that_a_classic_flow_stores_after_clean_are_deleted_by_the_next(cli, admin):
    chat, _ = killed_during_a_chat(admin, "CHATFLOW")
    assert "run `forjinn-spec clean` again" in cli("clean").out
    admin.messages.append((flow(1), chat.name))
    cli("clean")
    assert admin.messages == [CUSTOMER]


@pytest.mark.parametrize(
    ("flow_type", "age", "stays"), [("CHATFLOW", 300, True), ("CHATFLOW", 900, False), ("AGENTFLOW", 0, False)]
)
def test_a_chat_stays_on_record_only_while_it_may_still_run(cli, admin, flow_type, age, stays):
    _, record = killed_during_a_chat(admin, flow_type)
    last_entry = record.path.stat().st_mtime - age
    os.utime(record.path, (last_entry, last_entry))
    cli("clean")
    assert record.path.exists() is stays


def test_cleaning_does_not_make_a_record_younger(cli, admin):
    _, record = killed_during_a_chat(admin, "CHATFLOW")
    last_entry = int(record.path.stat().st_mtime) - 300
    os.utime(record.path, (last_entry, last_entry))
    cli("clean")
    assert record.path.stat().st_mtime == last_entry


def test_a_crash_does_not_point_to_an_execution_that_is_cleaned_up(cli, admin):
    spec("prompt: crash, expect: [not_empty]")
    assert "run it again without --clean-up" in cli("run --clean-up").out


def test_a_chat_whose_flow_is_gone_is_forgotten(cli, admin):
    admin.instead["GET", "chatmessage"] = failure("Unauthorized access")
    record = on_record(admin.server.url, Leftover(LeftoverKind.CHAT, new_chat_id(), KEY, flow(9)))
    assert cli("clean").code == 0
    assert not record.path.exists()
