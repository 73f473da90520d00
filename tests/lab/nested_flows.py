"""Flows that run other flows, and classic agents with custom tools."""

from admin import api
from canvas import agent, chain, edge, hand_over, instance, model_config, node, start, uses
from catalog import HOST, flow_id
from resources import credential


def asks(flow_name, **config):
    """Another flow as the tool `ask_clerk`, as an Agent node lists it."""
    settings = {"selectedAgentflow": flow_id(flow_name), "name": "ask_clerk", "description": "Asks the clerk"}
    return {"agentSelectedTool": "agentAsTool", "agentSelectedToolConfig": settings | config}


def chatflow_tool(flow_name):
    settings = {"selectedChatflow": flow_id(flow_name), "name": "ask_clerk", "description": "Asks the clerk"}
    return node("ChatflowTool", "Clerk", baseURL=HOST, **settings)


def classic_agent(tools):
    model = node("chatOpenAICustom", "Model", **model_config())
    memory = node("bufferMemory", "Memory")
    wires = {"model": instance(model), "memory": instance(memory), "tools": [instance(tool) for tool in tools]}
    top = node("toolAgent", "Agent", **wires)
    return [model, memory, *tools, top], [edge(each, top) for each in (model, memory, *tools)]


def supervised(tools):
    model = node("chatOpenAICustom", "Model", **model_config())
    boss = node("supervisor", "Supervisor", supervisorName="Boss", model=instance(model))
    wires = {"supervisor": instance(boss), "tools": [instance(tool) for tool in tools]}
    worker = node("worker", "Worker", workerName="Cashier", workerPrompt="Be brief.", **wires)
    nodes, edges = chain(model, boss, worker)
    return [*nodes, *tools], [*edges, *(edge(tool, worker) for tool in tools)]


def sequential_hand_over(flow_name):
    model = node("chatOpenAICustom", "Model", **model_config())
    begin = node("seqStart", "Start", model=instance(model))
    run = node(
        "seqExecuteFlow",
        "Execute Flow",
        seqExecuteFlowName="Hand over",
        selectedFlow=flow_id(flow_name),
        seqExecuteFlowInput="userQuestion",
        sequentialNode=[instance(begin)],
    )
    return chain(model, begin, run, node("seqEnd", "End", sequentialNode=instance(run)))


def keyed_hand_over(flow_name, key_name):
    """An Execute Flow node whose stored credential holds one of the lab's keys."""
    keys = {key["keyName"]: key["apiKey"] for key in api("apikey")}
    stored = credential("chatflowApi", chatflowApiKey=keys[key_name])
    made = hand_over(flow_name)
    made["data"]["credential"] = stored
    return made


def circle(shared):
    """It hands over to a flow that calls it back, for as long as the question holds [forever]."""
    rule = {"type": "string", "value1": "{{ question }}", "operation": "contains", "value2": "forever"}
    begin = start()
    choose = node("conditionAgentflow", "Again?", conditions=[rule])
    again = hand_over("circle-back")
    clerk = agent("Clerk", [uses(shared.tools["lookup_order"])], streaming=False)
    return [begin, choose, again, clerk], [edge(begin, choose), edge(choose, again, 0), edge(choose, clerk, 1)]


def graphs(shared):
    lookup = node("customTool", "Look up", selectedTool=shared.tools["lookup_order"])
    refund = node("customTool", "Refund", 1, selectedTool=shared.tools["issue_refund"])
    guarded_tool = asks("clerk") | {"agentSelectedToolRequiresHumanInput": True}
    return {
        "delegate-twice": chain(start(), hand_over("delegate")),
        "manager": chain(start(), agent("Manager", [asks("clerk")])),
        "manager-guarded": chain(start(), agent("Manager", [guarded_tool])),
        "classic-orders": classic_agent([lookup, refund]),
        "classic-manager": classic_agent([chatflow_tool("classic-orders")]),
        "delegate-classic": chain(start(), hand_over("classic-orders")),
        "delegate-seqtool": chain(start(), hand_over("seqtool")),
        "sequential-delegate": sequential_hand_over("clerk"),
        "circle": circle(shared),
        "circle-back": chain(start(), hand_over("circle")),
        "supervised": supervised([refund]),
        "clerk-secured": chain(start(), agent("Clerk", [uses(shared.tools["lookup_order"])], streaming=False)),
        "delegate-secured": chain(start(), keyed_hand_over("clerk-secured", "lab")),
    }
