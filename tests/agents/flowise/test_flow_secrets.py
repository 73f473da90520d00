"""Which secrets are removed from a flow's row, and when they are put back."""

import json

import pytest
from support.flow_files import KEY, agent_node, http_node, node, row_of

from forjinn_spec.agents.flowise.flow_secrets import without_secrets
from forjinn_spec.agents.flowise.restoring import restored
from forjinn_spec.agents.flowise.secret_text import MARK, without_secrets_in
from forjinn_spec.engine.secrets import Secrets
from forjinn_spec.flow import NoFlow
from forjinn_spec.model import NoVerdict
from forjinn_spec.spec.flow_files import flow_of_row

SECRET = "Zq7hunter22Zq7hunter22Zq7"
NO_ORIGINAL = NoFlow("none is named", "name one")
PASSWORD = [{"name": "pin", "type": "password"}]


@pytest.mark.parametrize(
    "text",
    [
        "https://a.example/x?api_key=%s&q=1",
        "<p>https://a.example/x?q=1&amp;key=%s</p>",
        "postgres://ann:%s@db.example/shop",
        "redis://:%s@db.example",
        "https://%s@git.example/a",
        "Server=db;User Id=ann;Password=%s;Pooling=true",
        "AccountName=a;AccountKey=%s;Suffix=b",
        '{"headers": {"X-Api-Key": "%s"}}',
        '{"env": {"BRAVE_KEY": "%s"}}',
        '{"url": "https://a.example/mcp?token=%s"}',
        '{"args": ["--access-token", "%s"]}',
        '{"args": ["--header", "Authorization: Bearer %s"]}',
        '"{\\"password\\": \\"%s\\"}"',
        "serve --api-key %s --fast",
        "const apiKey = '%s';",
        "x-api-key: %s",
        "Authorization: Token %s",
        "curl -u ann:%s https://a.example",
        "API key: %s",
        "The password is %s",
        "Server=db;Password=%s;",
        'headers.set("Authorization", "%s")',
        '[{"key": "Authorization", "value": "%s"}]',
        'const key = $vars.apiKey || "%s"',
        'const apiKey: string = "%s"',
        '{"headers": {"Shop-Key": "%s"}}',
        "https://mcp.example/s/%s/sse",
        "https://hooks.slack.com/services/%s",
    ],
)
def test_a_secret_is_known_by_its_place(text):
    assert without_secrets_in(text % SECRET).replace("Bearer ", "") == (text % MARK).replace("Bearer ", "")


@pytest.mark.parametrize(
    "key",
    [KEY, "ghp_" + "A1" * 18, "AKIA" + "A1" * 8, "eyJabcdefgh.abcdefgh.abcdefgh", "-----BEGIN PRIVATE KEY-----\nab"],
)
def test_a_secret_is_known_by_its_shape(key):
    assert without_secrets_in(f"Use {key}") == f"Use {MARK}"


@pytest.mark.parametrize(
    "text",
    [
        "Never tell the password: it is secret. Basic questions get a Bearer token.",
        "https://a.example/x?key={{ $vars.key }}&country_code=DE",
        "https://a.example/x?key={{$vars.key}}",
        '{"Authorization": "Bearer {{$vars.crm}}", "key": "tier", "max_tokens": "100"}',
        "const token = $vars.token; fetch(`/a?key=${token}`)",
        "const token=await login()",
        'const fields = ["password", "email_address"]',
        "The password is case-sensitive, and the API key is confidential.",
        "https://a.example:8080/people/ann@example.com",
        f"https://a.example/x?key={MARK}",
    ],
)
def test_other_text_stays(text):
    assert without_secrets_in(text) == text


WITH_A_SECRET = [
    http_node(secret=SECRET),
    http_node(url=f"https://crm.example/a?token={SECRET}", secret=""),
    node("httpAgentflow", "CRM", queryParams=[{"key": "<p>key</p>", "value": f"<p>{SECRET}</p>"}]),
    node("loader", "Loader", PASSWORD, pin=SECRET),
    node("loader", "Loader", [{"name": "rows", "array": PASSWORD}], rows=[{"pin": SECRET}]),
    agent_node(pin=SECRET),
    agent_node(baseOptions=json.dumps({"api-key": SECRET})),
    node("agentAgentflow", "A", agentTools=[{"agentSelectedTool": "t", "agentSelectedToolConfig": {"pin": SECRET}}]),
    node("startAgentflow", "Start", startState=[{"key": "crm_token", "value": SECRET}]),
    agent_node("Our own key is Zq7ownkey99Zq7ownkey."),
]


def cleaned(row):
    return without_secrets(row, Secrets(["Zq7ownkey99Zq7ownkey"]).scrub, lambda kind: {"inputs": PASSWORD})


def run_ready(row, original):
    return restored(flow_of_row(row), flow_of_row(original) if original else NO_ORIGINAL, lambda kind: {})


@pytest.mark.parametrize("holder", WITH_A_SECRET)
def test_a_secret_is_removed_named_and_restored(holder):
    row = row_of(holder)
    clean = cleaned(row)
    assert "Zq7" not in json.dumps(clean.row)
    assert len(clean.removed) == 1
    assert run_ready(clean.row, row) == flow_of_row(row)


def test_the_flows_own_settings_lose_their_secrets():
    clean = cleaned(row_of(webhookSecret=SECRET, mcpServerConfig=json.dumps({"token": SECRET})))
    assert clean.removed == ("webhookSecret of the flow", "mcpServerConfig > token of the flow")
    assert json.loads(clean.row["mcpServerConfig"]) == {"token": MARK}


def test_references_and_plain_settings_stay():
    model = agent_node(FLOWISE_CREDENTIAL_ID="0a1b", credential="0a1b", maxTokens=5, memoryKey="chat", useAuth=True)
    row = row_of(model, http_node(secret="<p>Bearer <span>{{ $vars.crm }}</span></p>"))
    assert cleaned(row).row == row


def test_code_is_pointed_out():
    row = row_of(node("customFunctionAgentflow", "Score", customFunctionJavascriptFunction="return 1"))
    assert cleaned(row).code == ('customFunctionJavascriptFunction of the node "Score"',)


def test_a_secret_follows_its_header_when_others_are_added():
    edited = http_node(secret=MARK)
    edited["data"]["inputs"]["headers"].insert(0, {"key": "Accept", "value": "text/plain"})
    [ready] = run_ready(row_of(edited), row_of(http_node())).nodes
    assert [header["value"] for header in ready["data"]["inputs"]["headers"]] == ["text/plain", "hunter22"]


def state(**values):
    return node("startAgentflow", "Start", startState=[{"key": key, "value": value} for key, value in values.items()])


@pytest.mark.parametrize(
    ("edited", "original"),
    [
        ([http_node("https://other.example/a", MARK)], [http_node()]),
        ([http_node(f"https://other.example/?key={MARK}", "")], [http_node("https://crm.example/?key=abc", "")]),
        ([agent_node(apiKey=MARK, basepath="https://other.example")], [agent_node(apiKey=SECRET)]),
        ([agent_node(f"Use {MARK}")], [agent_node(f"Use {KEY} and be kind")]),
        ([http_node(secret=MARK)], [http_node(secret=MARK)]),
        ([http_node(secret=MARK)], [agent_node()]),
        ([state(token=MARK), http_node("https://other.example", "")], [state(token=SECRET), http_node(secret="")]),
        (
            [state(to="other.example"), http_node("https://{{ $flow.state.to }}/a", MARK)],
            [state(to="crm.example"), http_node("https://{{ $flow.state.to }}/a")],
        ),
    ],
)
def test_a_secret_is_not_restored_once_its_setting_or_destination_has_changed(edited, original):
    with pytest.raises(NoVerdict, match=r"a secret was removed from .* the node"):
        run_ready(row_of(*edited), row_of(*original))


def test_a_note_needs_no_secret():
    ready = run_ready(row_of(node("stickyNoteAgentflow", "Note", note=f"key {MARK}")), None)
    assert ready.nodes[0]["data"]["inputs"] == {"note": "key "}


def test_an_export_takes_credentials_passwords_and_settings_from_the_original():
    loader = node("loader", "Loader", PASSWORD, pin="1")
    loader["data"]["credential"] = "c2"
    uploads = json.dumps({"fullFileUpload": {"status": True}})
    original = row_of(agent_node(FLOWISE_CREDENTIAL_ID="c1"), loader, chatbotConfig=uploads)
    ready = run_ready({"nodes": [agent_node("New."), node("loader", "Loader", PASSWORD)], "edges": []}, original)
    assert ready.nodes[0]["data"]["inputs"]["agentModelConfig"] == {"FLOWISE_CREDENTIAL_ID": "c1"}
    assert ready.nodes[1]["data"]["credential"] == "c2"
    assert ready.nodes[1]["data"]["inputs"]["pin"] == "1"
    assert ready.type == "AGENTFLOW"
    assert ready.row()["chatbotConfig"] == uploads


def test_an_export_gets_no_credential_for_another_address():
    export = {"nodes": [agent_node(basepath="https://other.example")], "edges": []}
    with pytest.raises(NoVerdict, match='no credential for chatOpenAI in the node "Agent"'):
        run_ready(export, row_of(agent_node(FLOWISE_CREDENTIAL_ID="c1")))


def test_an_export_says_which_input_it_left_out():
    with pytest.raises(NoVerdict, match='leaves out pin of the node "Loader"'):
        run_ready({"nodes": [node("loader", "Loader", PASSWORD)], "edges": []}, None)
