"""`pull`: which files it writes, and which it leaves alone."""

import json
from pathlib import Path

import pytest
from support import flow, write
from support.flow_files import ORDERS, Store, agent_node, edit, http_node, row_of

FILE = Path("flows/orders.json")


@pytest.fixture
def store(agent):
    write("forjinn.yaml", f"chatflows: {{orders: {ORDERS}}}")
    return Store(agent, row_of(agent_node(), http_node()))


def test_it_says_what_it_removed(cli, store):
    done = cli("pull")
    assert done.code == 0
    assert 'removed a secret from headers > Authorization of the node "CRM"' in done.out
    assert "hunter22" not in FILE.read_text() + done.out


def test_the_file_holds_what_changes_behaviour_and_no_more(cli, store):
    chatbot = json.dumps({"postProcessing": {"enabled": True}, "welcomeMessage": "Hi"})
    store.rows[ORDERS] |= {"chatbotConfig": chatbot, "updatedDate": "2026", "apikeyid": "k", "isPublic": True}
    cli("pull")
    data = json.loads(FILE.read_text())
    assert list(data) == ["id", "name", "type", "chatbotConfig", "nodes", "edges", "pulled"]
    assert data["chatbotConfig"] == {"postProcessing": {"enabled": True}}
    assert list(data["nodes"][0]) == ["id", "position", "data"]


def test_pulling_twice_changes_nothing(cli, store):
    cli("pull")
    first = FILE.read_bytes()
    store.rows[ORDERS] = row_of(agent_node() | {"selected": False, "dragging": True}, http_node())
    assert cli("pull").out.startswith("same")
    assert FILE.read_bytes() == first


def test_a_change_on_the_server_updates_the_file(cli, store):
    cli("pull")
    store.rows[ORDERS] = row_of(agent_node("Be kind."))
    assert cli("pull orders").out.startswith("updated")
    assert "Be kind." in FILE.read_text()


@pytest.mark.parametrize("new", ["Be kind.", 'Be "broken'])
def test_a_local_edit_is_overwritten_only_by_force(cli, store, new):
    cli("pull")
    edit(FILE, "Be brief.", new)
    assert cli("pull").code == 1
    assert new in FILE.read_text()
    assert cli("pull --force").code == 0
    assert new not in FILE.read_text()


def test_an_edit_that_was_published_needs_no_force(cli, store):
    cli("pull")
    edit(FILE, "Be brief.", "Be kind.")
    store.rows[ORDERS] = row_of(agent_node("Be kind."), http_node())
    assert cli("pull").code == 0


def test_a_flow_that_only_a_spec_names_keeps_its_file_when_renamed(cli, store):
    write("specs/a.yaml", f"chatflow: {flow(3)}\ncases: [{{prompt: Hi, expect: [not_empty]}}]")
    for name in ("../../Etc/x", "Other"):
        store.rows[flow(3)] = row_of(agent_node(), id=flow(3), name=name)
        assert cli("pull").code == 0
    assert sorted(path.name[:6] for path in Path("flows").iterdir()) == ["etc-x-", "orders"]


def test_aliases_get_safe_and_distinct_names(cli, store):
    write("forjinn.yaml", f"chatflows: {{a: {ORDERS}, A: {ORDERS}, ../a: {ORDERS}, nul: {ORDERS}}}")
    cli("pull")
    names = {path.name.lower() for path in Path("flows").iterdir()}
    assert len(names) == 4
    assert "nul.json" not in names


def test_an_alias_is_saved_to_its_file_and_then_needs_no_id(cli, store):
    write("specs/a.yaml", "chatflow: orders\ncases: [{prompt: Hi, expect: [not_empty]}]")
    write("forjinn.yaml", f"chatflows: {{orders: {{id: {ORDERS}, file: mine/o.json}}}}")
    assert cli("pull").out.startswith("made     mine/o.json")
    write("forjinn.yaml", "chatflows: {orders: {file: mine/o.json}}")
    assert cli("pull").out.startswith("same     mine/o.json")


def test_a_flow_that_cannot_be_read_does_not_stop_the_others(cli, store):
    write("forjinn.yaml", f"chatflows: {{gone: {flow(9)}, orders: {ORDERS}}}")
    assert cli("pull").code == 3
    assert FILE.exists()


@pytest.mark.parametrize(
    ("aliases", "arguments", "message"),
    [
        (f"{{orders: {ORDERS}}}", "order", 'did you mean "orders"'),
        ("{new: {file: new.json}}", "new", "no flow on the server"),
        ("{}", "", "names no flow"),
        (f"{{a: {{id: {ORDERS}, file: a.json}}, b: {{id: {flow(3)}, file: a.json}}}}", "", "two flows"),
    ],
)
def test_what_cannot_be_pulled_is_refused(cli, store, aliases, arguments, message):
    write("forjinn.yaml", f"chatflows: {aliases}")
    done = cli("pull", arguments)
    assert done.code == 2
    assert message in done.out
