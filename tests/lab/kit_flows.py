"""Flows with Flowise's own tools, a toolkit and an MCP server, each of which tells the lab when it really runs."""

import base64
import json

from canvas import agent, chain, node, start, tool_inputs
from catalog import MODEL

SHOP_API = {
    "openapi": "3.0.0",
    "servers": [{"url": f"{MODEL}/mock/tool"}],
    "paths": {
        f"/{name}": {
            "get": {
                "operationId": name,
                "description": f"Calls {name}.",
                "parameters": [
                    {"name": "sku", "in": "query", "schema": {"type": "string"}, "description": "As in v1.2."}
                ],
            }
        }
        for name in ("get_stock", "get_price")
    },
}


def graphs(shared):
    page = {"requestsGetUrl": f"{MODEL}/mock/tool/requests_get"}
    jira = {
        "FLOWISE_CREDENTIAL_ID": shared.ticket_credential,
        "jiraHost": f"{MODEL}/mock/tool/jira",
        "jiraType": "issues",
        "issueActions": json.dumps(["getIssue", "deleteIssue", "createIssue"]),
    }
    encoded = base64.b64encode(json.dumps(SHOP_API).encode()).decode()
    shop = {"inputType": "file", "openApiFile": f"data:application/json;base64,{encoded},filename:shop.json"}

    def kits(server, **approval):
        configs = {
            "calculator": {},
            "requestsGet": page,
            "jiraTool": jira,
            "customMCP": hotel(server, "book_room", "list_rooms"),
            "openAPIToolkit": shop,
        }
        return [{"agentSelectedTool": kind, "agentSelectedToolConfig": configs[kind]} | approval for kind in configs]

    stores = [{"documentStore": shared.store, "docStoreDescription": "Shop policies", "returnSourceDocuments": True}]
    book = tool_inputs("customMCP", hotel("node", "book_room"), size="double", guest='{"name": "Ada"}')
    book_once = tool_inputs("customMCP", hotel("node", "list_rooms"), city="{{ question }}")
    return {
        "kits": chain(start(), agent("Agent", kits("free"), agentKnowledgeDocumentStores=stores)),
        "kits-approval": chain(start(), agent("Agent", kits("asks", agentSelectedToolRequiresHumanInput=True))),
        "toolnode-mcp": chain(start(), node("toolAgentflow", "Rooms", **book_once)),
        "toolnode-nested": chain(start(), node("toolAgentflow", "Book", **book)),
    }


def hotel(server, *actions):
    """Flowise keeps one set of tools for each address, and with it whether they need approval."""
    return {"mcpServerConfig": json.dumps({"url": f"{MODEL}/mcp/{server}"}), "mcpActions": json.dumps(actions)}
