"""Where the lab listens, and the names of its flows. A flow's id comes from its place here, so add at the end."""

import os

PORT = int(os.environ.get("LAB_PORT", 3417))
MODEL_PORT = PORT + 1
HOST = f"http://127.0.0.1:{PORT}"
MODEL = f"http://127.0.0.1:{MODEL_PORT}"

# Built in flows.py, and numbered from 1.
BASIC_FLOWS = [
    "chat",
    "orders",
    "policy",
    "rag",
    "router",
    "approval",
    "form",
    "structured",
    "loop",
    "iteration",
    "files",
    "secured",
    "limited",
    "classic",
    "guarded",
    "configurable",
    "polished",
    "team",
    "delegate",
    "iteration-crash",
    "dead-end",
    "classic-stream",
    "clerk",
    "judge",
]

# Built in kind_flows.py, and numbered from 101.
KIND_FLOWS = [
    "toolnode",
    "toolnode-builtin",
    "httpend",
    "crm",
    "fanout",
    "function",
    "triage",
    "iteration-tools",
    "loop-default",
    "loop-fallback",
    "loop-midway",
    "retriever",
    "delegate-crash",
    "approval-dynamic",
    "approval-loop",
    "summary",
    "agentstruct",
    "return-direct",
    "tickets",
    "unstreamable",
    "sequential",
    "office-files",
]

# Loaded from the installed Flowise by templates.py, and numbered from 201.
TEMPLATE_FLOWS = [
    "arag",
    "handoff",
    "debate",
    "research",
    "hitl",
    "api",
    "iterations",
    "sql",
    "simplerag",
    "structout",
    "supervisor",
    "translator",
    "workplace",
    "bigrouter",
    "qa",
    "toolagent",
    "parser",
    "moderation",
    "multi",
    "seqbranch",
    "seqroute",
    "seqtool",
]

# Built in nested_flows.py, and numbered from 501.
NESTED_FLOWS = [
    "delegate-twice",
    "manager",
    "manager-guarded",
    "classic-orders",
    "classic-manager",
    "delegate-classic",
    "delegate-seqtool",
    "sequential-delegate",
    "supervised",
    "clerk-secured",
    "delegate-secured",
    "circle",
    "circle-back",
]

# Built in kit_flows.py, and numbered from 401.
KIT_FLOWS = ["kits", "kits-approval", "toolnode-mcp", "toolnode-nested"]


def flow_id(name):
    for first_number, names in (
        (1, BASIC_FLOWS),
        (101, KIND_FLOWS),
        (201, TEMPLATE_FLOWS),
        (401, KIT_FLOWS),
        (501, NESTED_FLOWS),
    ):
        if name in names:
            return f"00000000-0000-4000-8000-{first_number + names.index(name):012d}"
    raise KeyError(f"the lab has no flow named {name}")
