"""The nodes and edges that the lab's canvases are made of."""

from admin import api
from catalog import HOST, MODEL, flow_id


def node(kind, label, number=0, parent=None, **inputs):
    data = api(f"nodes/{kind}")
    name = f"{kind}_{number}"
    defaults = {p["name"]: p.get("default", "") for p in data.get("inputs", [])}
    data |= {
        "id": name,
        "label": label,
        "inputParams": data.get("inputs", []),
        "inputs": defaults | inputs,
        "inputAnchors": [],
        "outputs": {},
        "outputAnchors": [{"id": f"{name}-output-{kind}", "name": kind}],
    }
    made = {
        "id": name,
        "type": "iteration" if kind == "iterationAgentflow" else "agentFlow",
        "position": {"x": 0, "y": 0},
        "data": data,
    }
    return made | ({"parentNode": parent["id"], "extent": "parent"} if parent else {})


def edge(source, target, output=None):
    handle = f"{source['id']}-output-{source['data']['name'] if output is None else output}"
    return {
        "id": f"{handle}-{target['id']}",
        "source": source["id"],
        "sourceHandle": handle,
        "target": target["id"],
        "targetHandle": target["id"],
        "type": "agentFlow",
    }


def chain(*nodes):
    return list(nodes), [edge(a, b) for a, b in zip(nodes, nodes[1:], strict=False)]


def model_config(streaming=True):
    return {
        "modelName": "lab-model",
        "temperature": 0,
        "streaming": streaming,
        "basepath": f"{MODEL}/v1",
        "allowImageUploads": True,
    }


def start(**inputs):
    return node("startAgentflow", "Start", **inputs)


def agent(label, tools=(), system="Be brief.", number=0, streaming=True, **inputs):
    return node(
        "agentAgentflow",
        label,
        number,
        agentModel="chatOpenAICustom",
        agentModelConfig=model_config(streaming),
        agentMessages=[{"role": "system", "content": system}],
        agentTools=list(tools),
        agentEnableMemory=True,
        **({"agentMemoryType": "allMessages"} | inputs),
    )


def llm(label, system, number=0, parent=None, user=None, streaming=True, **inputs):
    messages = [{"role": "system", "content": system}] + ([{"role": "user", "content": user}] if user else [])
    return node(
        "llmAgentflow",
        label,
        number,
        parent,
        llmModel="chatOpenAICustom",
        llmModelConfig=model_config(streaming),
        llmMessages=messages,
        llmEnableMemory=user is None,
        llmMemoryType="allMessages",
        **inputs,
    )


def reply(label, text, number=0):
    return node("directReplyAgentflow", label, number, directReplyMessage=text)


def uses(tool_id, **config):
    """A custom tool, as an Agent node lists it."""
    return {"agentSelectedTool": "customTool", "agentSelectedToolConfig": {"selectedTool": tool_id} | config}


def tool_inputs(kind, config, **arguments):
    """The inputs of a Tool node."""
    return {
        "toolAgentflowSelectedTool": kind,
        "toolAgentflowSelectedToolConfig": config,
        "toolInputArgs": [{"inputArgName": name, "inputArgValue": value} for name, value in arguments.items()],
    }


def mail_inputs(tool_id):
    """The inputs of a Tool node that runs `send_email`."""
    return tool_inputs("customTool", {"selectedTool": tool_id}, to="ada@example.com", subject="Hi", body="Hello")


def hand_over(flow_name):
    """An Execute Flow node."""
    return node(
        "executeFlowAgentflow",
        "Hand over",
        executeFlowSelectedFlow=flow_id(flow_name),
        executeFlowInput="{{ question }}",
        executeFlowBaseURL=HOST,
    )


def instance(other):
    """How a node of an older flow names another as its input."""
    return "{{" + other["id"] + ".data.instance}}"
