"""Flows that we did not design: Flowise's own templates, read from the installed package.

Their models become the scripted one, and everything that would leave the machine becomes a tool of the lab.
"""

import json

from admin import api
from canvas import mail_inputs, model_config, node, uses
from catalog import MODEL

AGENTFLOWS = {
    "arag": "Agentic RAG",
    "handoff": "Agents Handoff",
    "debate": "Deep Research With Multi-turn Conversations",
    "research": "Deep Research With Subagents",
    "hitl": "Human In The Loop",
    "api": "Interacting With API",
    "iterations": "Iterations",
    "sql": "SQL Agent",
    "simplerag": "Simple RAG",
    "structout": "Structured Output",
    "supervisor": "Supervisor Worker",
    "translator": "Translator",
    "workplace": "Workplace Chat",
    "bigrouter": "Agents Handoff",
}
OLDER_FLOWS = {
    "qa": "chatflows/Conversational Retrieval QA Chain",
    "toolagent": "chatflows/Tool Agent",
    "parser": "chatflows/Advanced Structured Output Parser",
    "moderation": "chatflows/Input Moderation",
    "multi": "agentflows/Customer Support Team Agents",
    "seqbranch": "agentflows/Branch Out Merge In",
    "seqroute": "agentflows/Support Routing System",
    "seqtool": "agentflows/Support Routing System",
}
# Nodes that need files or a second model.
LEFT_OUT = {
    "qa": ["textFile_0", "documentStore_0", "recursiveCharacterTextSplitter_0"],
    "moderation": ["chatOpenAI_1"],
}
# Inputs that differ from the template's, by flow and node.
CHANGED_INPUTS = {
    ("bigrouter", "conditionAgentAgentflow_0"): {
        "conditionAgentModelConfig": model_config() | {"modelName": "big-model"}
    },
    ("sql", "customFunctionAgentflow_0"): {"customFunctionJavascriptFunction": "return 'customers(id, name)'"},
    ("sql", "customFunctionAgentflow_1"): {
        "customFunctionJavascriptFunction": "return $sqlQuery.includes('nope') ? 'Error: no such column' : '42'"
    },
    ("qa", "conversationalRetrievalQAChain_0"): {"returnSourceDocuments": True},
    ("parser", "advancedStructuredOutputParser_0"): {"exampleJson": "z.object({title: z.string(), year: z.number()})"},
    ("moderation", "inputModerationSimple_0"): {"model": ""},
    ("seqtool", "seqAgent_1"): {"interrupt": False},
}


def graphs(shared, modules):
    folder = modules / "flowise/marketplaces"
    found = {}
    for name, title in AGENTFLOWS.items():
        found[name] = load(name, folder / "agentflowsv2" / f"{title}.json", adapt_agentflow_node, shared)
    for name, path in OLDER_FLOWS.items():
        found[name] = load(name, folder / f"{path}.json", adapt_older_node, shared)
    return found


def load(name, file, adapt, shared):
    template = json.loads(file.read_text("utf-8"))
    left_out = set(LEFT_OUT.get(name, []))
    nodes = [each for each in template["nodes"] if each["id"] not in left_out]
    edges = [each for each in template["edges"] if left_out.isdisjoint([each["source"], each["target"]])]
    for each in nodes:
        each["data"].pop("credential", None)
        adapt(each["data"], shared)
        each["data"]["inputs"] |= CHANGED_INPUTS.get((name, each["id"]), {})
    return nodes, edges


def adapt_agentflow_node(data, shared):
    inputs = data["inputs"]
    for key in ("llmModel", "agentModel", "conditionAgentModel", "humanInputModel"):
        if key in inputs:
            inputs[key] = "chatOpenAICustom"
            inputs[f"{key}Config"] = model_config() | {key: "chatOpenAICustom"}
    if inputs.get("agentTools"):
        clocks = [tool for tool in inputs["agentTools"] if tool["agentSelectedTool"] == "currentDateTime"]
        inputs["agentTools"] = [uses(shared.tools["web_search"]), *clocks]
    if inputs.get("agentKnowledgeDocumentStores"):
        store = {"documentStore": shared.store, "docStoreDescription": "Shop policies", "returnSourceDocuments": True}
        inputs["agentKnowledgeDocumentStores"] = [store]
    if data["name"] == "retrieverAgentflow":
        inputs["retrieverKnowledgeDocumentStores"] = [{"documentStore": shared.store}]
    if data["name"] == "toolAgentflow":
        inputs |= mail_inputs(shared.tools["send_email"])
    if data["name"] == "httpAgentflow":
        inputs["url"] = f"{MODEL}/mock/crm"


def adapt_older_node(data, shared):
    kind = data["name"]
    if data["category"] == "Chat Models":
        change_kind(data, "chatOpenAICustom", **model_config())
    elif kind == "openAIEmbeddings":
        change_kind(data, "openAIEmbeddingsCustom", modelName="lab-embed", basepath=f"{MODEL}/v1")
    elif kind in ("faiss", "pinecone"):
        change_kind(data, "upstash", embeddings=data["inputs"]["embeddings"])
        data["credential"] = shared.vector_credential
    elif kind in ("serpAPI", "googleCustomSearch"):
        change_kind(data, "customTool", selectedTool=shared.tools["web_search"])
    elif kind == "customTool":
        data["inputs"]["selectedTool"] = shared.tools["issue_refund"]


def change_kind(data, kind, **inputs):
    """Makes a node one of another kind, which keeps its id and its outputs."""
    kept = {"id": data["id"], "outputAnchors": data["outputAnchors"], "outputs": data.get("outputs", {})}
    label = api(f"nodes/{kind}")["label"]
    data.clear()
    data |= node(kind, label, **inputs)["data"] | kept
