"""After one prompt of a routing flow is edited on the real server, the regressions are put down to that node."""

import json
import os
import urllib.request
from pathlib import Path

import pytest
from lab.catalog import flow_id
from support import write
from support.lab import HOST, read_api

from forjinn_spec.history.archive import Archive
from forjinn_spec.results import CauseReason

pytestmark = pytest.mark.live
PASSWORD = os.environ.get("LAB_PASSWORD")
CASES = """
cases:
  - {name: refund one, prompt: A refund please, expect: [{contains: 'Billing:'}]}
  - {name: refund two, prompt: My refund is late, expect: [{contains: 'Billing:'}]}
  - {name: greeting, prompt: Hello, expect: [{contains: 'General:'}]}
  - {name: unrelated, prompt: '[flaky] Which city?', expect: [{equals: CITY}]}
"""


@pytest.fixture
def call():
    """Calls the server as the builder's own page does, since only a login may update a flow."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
    headers = {"x-request-from": "internal", "Content-Type": "application/json"}

    def send(path, method, body=None):
        data = None if body is None else json.dumps(body).encode()
        with opener.open(
            urllib.request.Request(f"{HOST}/api/v1/{path}", data, headers, method=method), timeout=60
        ) as response:
            return json.load(response)

    send("auth/login", "POST", {"email": "lab@example.com", "password": PASSWORD})
    return send


def routing_canvas(instructions="Sort the message.", billing="Begin with 'Billing:'"):
    """The lab's Condition Agent, with an LLM node on each of its two branches."""
    triage = json.loads(read_api(f"chatflows/{flow_id('triage')}")["flowData"])
    start, router, first, second = triage["nodes"]
    router["data"]["label"] = "Router"
    router["data"]["inputs"]["conditionAgentInstructions"] = instructions
    llm = json.dumps(json.loads(read_api(f"chatflows/{flow_id('router')}")["flowData"])["nodes"][2])
    nodes = [start, router]
    edges = json.dumps(triage["edges"])
    branches = [(first, "Billing", billing), (second, "General", "Begin with 'General:'")]
    for number, (replaced, label, prompt) in enumerate(branches):
        node = json.loads(llm.replace("llmAgentflow_0", f"llmAgentflow_{number}"))
        node["data"]["label"] = label
        node["data"]["inputs"]["llmMessages"] = [{"role": "system", "content": prompt}]
        nodes.append(node)
        edges = edges.replace(f'"{replaced["id"]}"', f'"{node["id"]}"')
    return json.dumps({"nodes": nodes, "edges": json.loads(edges)})


@pytest.fixture
def flow(call):
    made = call("chatflows", "POST", {"name": "likely cause", "type": "AGENTFLOW", "flowData": routing_canvas()})
    yield made["id"]
    call(f"chatflows/{made['id']}", "DELETE")


@pytest.mark.parametrize(
    ("edit", "node", "sentence"),
    [
        (
            {"billing": "Begin with 'Accounts:'"},
            "Billing",
            "2 cases now get another output from Billing. Billing's prompt was edited.",
        ),
        (
            {"instructions": "Send 'refund' to 'Anything else'."},
            "Router",
            "2 cases now leave Router by General. Router's prompt was edited.",
        ),
    ],
    ids=["a branch", "the router"],
)
def test_the_edited_node_is_named_for_its_regressions_and_no_other(cli, call, flow, edit, node, sentence):
    # The scripted model gives two cities by turns. The one that it does not give now comes next.
    given = call(f"prediction/{flow}", "POST", {"question": "[flaky]"})["text"]
    write("specs/a.yaml", f"chatflow: {flow}" + CASES.replace("CITY", "Lyon" if given == "Paris" else "Paris"))
    assert cli("run").code == 0
    call(f"chatflows/{flow}", "PUT", {"flowData": routing_canvas(**edit)})
    assert cli("run").code == 1

    archive = Archive(Path.cwd())
    later, earlier = [archive.run(info.id) for info in archive.infos()]
    causes = {result.case.name: result.likely_cause for result in later.results}
    assert causes["refund one"].sentence_for(2) == sentence
    assert causes["refund two"] == causes["refund one"]
    assert causes["greeting"] is None
    assert causes["unrelated"].reason is CauseReason.VARIED
    assert node not in causes["unrelated"].sentence

    compared = " ".join(cli(f"compare {earlier.info.id} {later.info.id}").out.split())
    assert sentence in compared
    assert causes["unrelated"].sentence in compared
