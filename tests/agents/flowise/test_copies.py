"""What a copy takes over, who may call it, and that it is deleted."""

import json
import threading
from pathlib import Path

import pytest
from support import flow, write
from support.admin_server import AdminApi, failure, flow_row

from forjinn_spec import Client
from forjinn_spec.agents.base import Connection
from forjinn_spec.agents.flowise import removal
from forjinn_spec.agents.flowise.conversation import Conversation
from forjinn_spec.agents.flowise.copies import Copies
from forjinn_spec.agents.flowise.copy_rows import copy_row
from forjinn_spec.agents.flowise.footprint import Footprint
from forjinn_spec.agents.flowise.mocking.probe import Probe, ToolUse
from forjinn_spec.history.leftovers import RecordFile
from forjinn_spec.http.transport import Network
from forjinn_spec.model import NoVerdict
from forjinn_spec.spec.plan import AgentRef, Target

REF = AgentRef(flow(1))
FORBIDDEN = failure("Forbidden", 403)


class Run:
    """The parts of a run that make and delete copies."""

    def __init__(self, server):
        self.admin = AdminApi(server)
        self.warnings = []
        self.record = RecordFile(Path.cwd(), server.url)
        self.keys = {"FORJINN_API_KEY": "our-key"}
        self.network = Network()
        connection = Connection(server.url, self.network, self.keys, self.record, warn=self.warnings.append)
        self.client = Client(server.url, self.network, self.keys)
        self.footprint = Footprint(connection)
        self.copies = Copies(self.client, self.footprint)

    def make(self, **fields):
        return self.copies.make(REF, flow_row(**fields))

    def chat(self, destination):
        return Conversation(self.client, Target(REF), destination, self.footprint)

    def stored(self, destination):
        return self.admin.rows["chatflows"][destination.flow.id]


@pytest.fixture
def run(agent):
    return Run(agent)


def inputs_in_copy(**data):
    row = copy_row(flow_row(nodes=[{"data": data}]), "name", "key")
    return json.loads(row["flowData"])["nodes"][0]["data"]["inputs"]


def test_a_copy_takes_over_only_what_changes_its_answers():
    row = flow_row(
        isPublic=True,
        apikeyid="theirs",
        analytic='{"langFuse": {}}',
        mcpServerConfig='{"enabled": true}',
        webhookSecret="hush",
        tomorrowsField="on",
        speechToText='{"whisper": {"status": true}}',
        chatbotConfig='{"leads": {"status": true}, "postProcessing": {"enabled": true}, "fullFileUpload": 1}',
        apiConfig='{"rateLimit": {"status": true}, "overrideConfig": {"status": true}}',
    )
    assert copy_row(row, "name", "ours") == {
        "name": "name",
        "type": "AGENTFLOW",
        "flowData": row["flowData"],
        "apikeyid": "ours",
        "isPublic": False,
        "speechToText": row["speechToText"],
        "chatbotConfig": '{"fullFileUpload": 1, "postProcessing": {"enabled": true}}',
        "apiConfig": '{"overrideConfig": {"status": true}}',
    }


@pytest.mark.parametrize(
    ("inputs", "in_copy"),
    [
        ({"startInputType": "scheduleInput", "scheduleCronExpression": "* * * * *"}, {"startInputType": "chatInput"}),
        ({"startInputType": "webhookTrigger", "callbackUrl": "x"}, {"startInputType": "chatInput"}),
        (
            {"startInputType": "scheduleInput", "scheduleInputMode": "form", "scheduleFormInputTypes": [1]},
            {"startInputType": "formInput", "formInputTypes": [1]},
        ),
        ({"startInputType": "formInput"}, {"startInputType": "formInput"}),
    ],
)
def test_a_copy_starts_only_when_it_is_asked(inputs, in_copy):
    assert inputs_in_copy(name="startAgentflow", inputs=inputs) == in_copy


def test_the_chats_of_a_copy_share_no_memory():
    assert inputs_in_copy(category="Memory", inputs={"sessionId": "everyone"}) == {"sessionId": ""}


def test_a_copy_is_bound_to_no_real_key_when_ours_is_unknown(run):
    destination = run.make()
    assert destination.route == "internal-prediction"
    assert run.stored(destination)["apikeyid"]


def test_a_key_that_may_list_keys_finds_its_own_id(run):
    run.admin.instead["GET", "apikey"] = [{"id": "k1", "apiKey": "another"}, {"id": "k2", "apiKey": "our-key"}]
    destination = run.make()
    assert (destination.route, run.stored(destination)["apikeyid"]) == ("prediction", "k2")


@pytest.mark.parametrize(("answer", "is_ours"), [(None, True), (failure("Unauthorized", 401), False)])
def test_the_originals_key_is_taken_only_when_it_is_ours(run, answer, is_ours):
    run.admin.rows["chatflows"][flow(1)]["apikeyid"] = "k1"
    run.admin.instead["POST", "prediction"] = answer
    assert (run.stored(run.make())["apikeyid"] == "k1") is is_ours
    assert run.network.calls.made == 0


def test_a_login_token_alone_makes_and_calls_a_copy(run):
    run.keys.clear()
    run.keys["FORJINN_TOKEN"] = "signed-in"
    run.chat(run.make()).send("Hello")
    assert {heard.headers["cookie"] for heard in run.admin.server.heard} == {"token=signed-in"}


def test_a_copy_that_the_server_leaves_open_is_deleted_and_no_other_is_made(run):
    def create_open(heard):
        run.admin.rows["chatflows"]["open"] = {**heard.body, "id": "open", "apikeyid": None}
        return run.admin.rows["chatflows"]["open"]

    run.admin.instead["POST", "chatflows"] = create_open
    for _ in range(2):
        with pytest.raises(NoVerdict, match="did not bind"):
            run.make()
    assert list(run.admin.rows["chatflows"]) == [flow(1)]
    assert len(run.admin.heard("POST", "chatflows")) == 1


@pytest.mark.parametrize(
    ("call", "flow_type", "permission"),
    [
        (("DELETE", "chatflows"), "AGENTFLOW", "agentflows:delete"),
        (("DELETE", "chatflows"), "CHATFLOW", "chatflows:delete"),
        (("DELETE", "executions"), "AGENTFLOW", "executions:delete"),
        (("GET", "executions"), "AGENTFLOW", "executions:view"),
        (("POST", "chatflows"), "MULTIAGENT", "agentflows:create"),
    ],
)
def test_a_missing_permission_is_named_and_nothing_is_made(run, call, flow_type, permission):
    run.admin.instead[call] = FORBIDDEN
    with pytest.raises(NoVerdict) as caught:
        run.make(type=flow_type)
    assert f"`{permission}`" in caught.value.remedy
    assert list(run.admin.rows["chatflows"]) == [flow(1)]


@pytest.mark.parametrize(("answer", "said"), [(FORBIDDEN, "may not read"), (None, "no nodes")])
def test_a_flow_without_a_canvas_is_not_copied(run, answer, said):
    run.admin.instead["GET", "chatflows"] = answer
    with pytest.raises(NoVerdict, match=said):
        run.copies.make(REF, {})


def test_files_that_stay_with_the_original_are_named_once(run):
    nodes = [{"data": {"label": "Manual", "inputs": {"pdfFile": 'FILE-STORAGE::["a.pdf"]'}}}]
    run.make(nodes=nodes)
    run.make(nodes=nodes)
    assert ['"Manual"' in warning.message for warning in run.warnings] == [True]


def test_a_copy_is_on_record_before_it_is_made(run):
    on_record = []
    run.admin.instead["POST", "chatflows"] = lambda heard: on_record.extend(run.record.read()[0])
    assert [run.stored(run.make())["name"]] == [leftover.name for leftover in on_record]


def test_no_copy_is_made_without_a_record(run):
    write(".forjinn", "a file in the folder's place")
    with pytest.raises(NoVerdict, match="cannot be written"):
        run.make()
    assert run.admin.heard("POST", "chatflows") == []


def test_all_is_deleted_also_in_a_stopped_run(run):
    theirs = run.admin.add_execution(flow(1), "customer")
    destination = run.make()
    run.copies.make_tool(REF, {"name": "refund"})
    run.chat(destination).send("Hello")
    for number in range(120):
        run.admin.add_execution(destination.flow.id, str(number))
    run.network.calls.stopped.set()
    run.copies.close()
    assert run.admin.rows == {"chatflows": {flow(1): flow_row()}, "tools": {}, "executions": {theirs["id"]: theirs}}
    assert not run.record.path.exists()


def test_a_copy_whose_id_never_came_is_found_by_its_name(run):
    def create_and_fail(heard):
        run.admin.rows["chatflows"]["lost"] = {**heard.body, "id": "lost"}
        return failure("Gateway Timeout", 504)

    run.admin.instead["POST", "chatflows"] = create_and_fail
    with pytest.raises(NoVerdict, match="HTTP 504"):
        run.make()
    run.copies.close()
    assert list(run.admin.rows["chatflows"]) == [flow(1)]


def test_nothing_is_made_or_sent_after_the_end(run):
    chat = run.chat(run.make())
    run.copies.close()
    for late in (run.make, lambda: chat.send("Hello")):
        with pytest.raises(NoVerdict, match="stopped"):
            late()


def test_a_prediction_in_flight_is_stopped_and_waited_for(run):
    began = threading.Event()
    aborted = threading.Event()

    def answer_when_aborted(heard):
        began.set()
        aborted.wait(30)

    run.admin.instead["POST", "internal-prediction"] = answer_when_aborted
    run.admin.instead["PUT", "chatmessage"] = lambda heard: aborted.set()
    worker = threading.Thread(target=run.chat(run.make()).send, args=("Hello",))
    worker.start()
    began.wait(30)
    run.copies.close()
    worker.join()
    assert run.admin.rows["executions"] == {}


def test_a_chat_that_outlasts_the_wait_is_mentioned(run, monkeypatch):
    monkeypatch.setattr(removal, "WAIT_SECONDS", 0)
    with run.copies.turn(run.make().flow, OURS):
        run.copies.close()
    (warning,) = run.warnings
    assert "still answering 1 chat" in warning.message


def test_a_crash_does_not_point_to_the_executions_of_a_copy(run):
    with pytest.raises(NoVerdict) as caught:
        run.chat(run.make()).send("crash")
    assert "temporary copy" in caught.value.remedy


def probe_in_vain(run):
    with pytest.raises(NoVerdict, match="did not say what the tool"):
        Probe(run.client, run.copies).definitions(REF, ToolUse("calculator", {}))


def test_a_probe_sends_the_key_without_the_login_token(run):
    run.keys["FORJINN_TOKEN"] = "signed-in"
    probe_in_vain(run)
    (heard,) = run.admin.heard("POST", "internal-prediction")
    assert "cookie" not in heard.headers


def test_the_copy_of_a_probe_is_not_deleted_while_it_answers(run):
    run.admin.instead["POST", "internal-prediction"] = lambda heard: run.copies.discard(REF)
    probe_in_vain(run)
    assert len(run.admin.rows["chatflows"]) == 2


def test_a_failed_delete_warns_and_stays_on_record(run):
    name = run.stored(run.make())["name"]
    run.admin.instead["DELETE", "chatflows"] = FORBIDDEN
    run.copies.close()
    (warning,) = run.warnings
    assert "`agentflows:delete`" in warning.message
    assert "forjinn-spec clean" in warning.remedy
    assert [leftover.name for leftover in run.record.read()[0]] == [name]


OURS = "7e577e57-0000-4000-8000-000000000000"


@pytest.mark.parametrize(
    ("flow_id", "chat_id"),
    [
        (flow(1), ""),
        (flow(1), flow(2)),
        (flow(1), "7e577e57-"),
        (flow(1), f"{OURS}&sessionId="),
        (flow(1), f"{OURS}\n"),
        ("", OURS),
        (f"{flow(1)}#", OURS),
        (f"{flow(1)}?a=", OURS),
        (f"../chatflows/{flow(1)}", OURS),
    ],
)
def test_there_is_no_address_for_messages_but_those_of_one_of_our_chats(flow_id, chat_id):
    with pytest.raises(ValueError, match="not one of our chats"):
        removal.messages_path(flow_id, chat_id)
