"""Fills an empty Flowise with the lab's account, keys and flows."""

import json
import secrets
import sqlite3
from contextlib import closing

import flows
import kind_flows
import kit_flows
import nested_flows
import templates
from admin import COOKIES, api
from catalog import HOST, MODEL, flow_id
from resources import create_resources

EMAIL = "lab@example.com"
VIEWER_PERMISSIONS = ["chatflows:view", "agentflows:view", "executions:view"]
BUILDER_PERMISSIONS = [
    *(f"{what}:{verb}" for what in ("chatflows", "agentflows", "tools") for verb in ("view", "create", "delete")),
    "executions:view",
    "executions:delete",
    "documentStores:view",
]
OFFICE_TYPES = [
    "application/x-yaml",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
]
UPPER_CASE = {"postProcessing": {"enabled": True, "customFunction": json.dumps("return $flow.rawOutput.toUpperCase()")}}
CHATBOT_CONFIGS = {
    "polished": UPPER_CASE,
    "unstreamable": UPPER_CASE,
    "files": {"fullFileUpload": {"status": True, "allowedUploadFileTypes": "text/plain,text/csv,application/pdf"}},
    "office-files": {"fullFileUpload": {"status": True, "allowedUploadFileTypes": ",".join(OFFICE_TYPES)}},
}
API_CONFIGS = {
    "configurable": {
        "overrideConfig": {
            "status": True,
            "variables": [],
            "nodes": {"Start": [{"name": "startState", "enabled": True}]},
        }
    },
    "limited": {"rateLimit": {"status": True, "limitMax": 3, "limitDuration": 5, "limitMsg": "Slow down"}},
}


def create_all(database, modules):
    """Creates everything, and returns the settings that a client needs."""
    password = "Aa1-" + secrets.token_hex(8)
    api("account/register", {"user": {"name": "Lab", "email": EMAIL, "credential": password}})
    api("auth/login", {"email": EMAIL, "password": password})
    viewer = create_key("lab", VIEWER_PERMISSIONS)
    builder = create_key("builder", BUILDER_PERMISSIONS)
    create_flows(database, modules)
    for name in ("secured", "clerk-secured"):
        api(f"chatflows/{flow_id(name)}", {"apikeyid": viewer["id"]}, "PUT")
    cookies = {cookie.name: cookie.value for cookie in COOKIES}
    return {
        "FORJINN_HOST": HOST,
        "LAB_MODEL": MODEL,
        "LAB_API_KEY": viewer["apiKey"],
        "LAB_BUILDER_KEY": builder["apiKey"],
        "LAB_LOGIN_TOKEN": cookies["token"],
        "LAB_PASSWORD": password,
    }


def create_key(name, permissions):
    every_key = api("apikey", {"keyName": name, "permissions": permissions})
    return {key["keyName"]: key for key in every_key}[name]


def create_flows(database, modules):
    shared = create_resources()
    graphs = flows.graphs(shared) | kind_flows.graphs(shared) | templates.graphs(shared, modules)
    graphs |= nested_flows.graphs(shared)
    graphs |= kit_flows.graphs(shared)
    for name, (nodes, edges) in graphs.items():
        canvas = {"nodes": [with_own_model_address(name, node) for node in nodes], "edges": edges}
        row = {"name": name, "type": flow_type(nodes), "flowData": json.dumps(canvas)}
        if name in CHATBOT_CONFIGS:
            row["chatbotConfig"] = json.dumps(CHATBOT_CONFIGS[name])
        if name in API_CONFIGS:
            row["apiConfig"] = json.dumps(API_CONFIGS[name])
        made = api("chatflows", row)
        # The API chooses an id of its own, and tests need one that never changes.
        with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
            connection.execute("update chat_flow set id = ? where id = ?", (flow_id(name), made["id"]))


def with_own_model_address(flow_name, node):
    """A copy of the node whose calls tell the scripted model where they come from."""
    own_address = f"{MODEL}/as/{flow_name}/{node['id']}/v1"
    return json.loads(json.dumps(node).replace(f"{MODEL}/v1", own_address))


def flow_type(nodes):
    categories = {node["data"].get("category") for node in nodes}
    if "Agent Flows" in categories:
        return "AGENTFLOW"
    if categories & {"Multi Agents", "Sequential Agents"}:
        return "MULTIAGENT"
    return "CHATFLOW"
