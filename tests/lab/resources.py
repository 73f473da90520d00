"""What the lab's flows share: custom tools, a document store and credentials."""

import json
from dataclasses import dataclass

from admin import api
from catalog import MODEL

POLICY = [
    "Refunds are available within 30 days of purchase.",
    "Shipping takes 3 to 5 working days.",
    "Gift cards never expire.",
]


@dataclass
class Resources:
    tools: dict  # The id of each custom tool, by its name.
    store: str  # The document store, as a node names it.
    vector_credential: str
    ticket_credential: str


def create_resources():
    tools = {
        "lookup_order": custom_tool(
            "lookup_order",
            "if ($order_id === 'X-0') throw new Error('order service is down');"
            "return JSON.stringify({order_id: $order_id, status: 'shipped', total: 42.5})",
            order_id="string",
        ),
        "issue_refund": custom_tool(
            "issue_refund", "return `Refunded ${$amount} for ${$order_id}`", order_id="string", amount="number"
        ),
        "web_search": custom_tool("web_search", "return 'A widget costs 20 and ships in 3 days'", query="string"),
        "send_email": custom_tool(
            "send_email", "return 'Sent to ' + $to", to="string", subject="string", body="string"
        ),
    }
    vectors = credential(
        "upstashVectorApi", UPSTASH_VECTOR_REST_URL=f"{MODEL}/vectors", UPSTASH_VECTOR_REST_TOKEN="unused"
    )
    return Resources(
        tools=tools,
        store=document_store(vectors),
        vector_credential=vectors,
        ticket_credential=credential("jiraApiBearerToken", bearerToken="unused"),
    )


def custom_tool(name, code, **arguments):
    """A tool that tells the scripted model each time it runs."""
    report = f"await require('node-fetch')('{MODEL}/mock/tool/{name}');"
    schema = [
        {"id": number, "property": key, "description": key, "type": kind, "required": True}
        for number, (key, kind) in enumerate(arguments.items())
    ]
    tool = {"name": name, "description": name, "color": "", "schema": json.dumps(schema), "func": report + code}
    return api("tools", tool)["id"]


def credential(kind, **values):
    return api("credentials", {"name": kind, "credentialName": kind, "plainDataObj": values})["id"]


def document_store(credential_id):
    store = api("document-store/store", {"name": "policies", "description": "Shop policies"})["id"]
    api(
        f"document-store/upsert/{store}",
        {
            "loader": {"name": "plainText", "config": {"text": "\n\n".join(POLICY)}},
            "splitter": {"name": "characterTextSplitter", "config": {"chunkSize": "55", "chunkOverlap": "1"}},
            "embedding": {
                "name": "openAIEmbeddingsCustom",
                "config": {"modelName": "lab-embed", "basepath": f"{MODEL}/v1"},
            },
            "vectorStore": {"name": "upstash", "config": {"credential": credential_id}},
        },
    )
    return f"{store}:policies"
