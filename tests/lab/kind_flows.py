"""Flows that, with those of flows.py, hold every kind of Agentflow V2 node and the ways in which each can fail."""

import json

from canvas import (
    agent,
    chain,
    edge,
    hand_over,
    instance,
    llm,
    mail_inputs,
    model_config,
    node,
    reply,
    start,
    tool_inputs,
    uses,
)
from catalog import MODEL


def graphs(shared):
    tools = shared.tools
    send_mail = mail_inputs(tools["send_email"])
    fetch_page = tool_inputs("requestsGet", {"requestsGetUrl": f"{MODEL}/mock/tool/requests_get"})
    email_shape = [{"key": key, "type": "string", "description": key} for key in ("subject", "body")]
    return {
        "toolnode": chain(start(), node("toolAgentflow", "Tool 0", **send_mail)),
        "toolnode-builtin": chain(start(), node("toolAgentflow", "Fetch", **fetch_page)),
        "httpend": chain(start(), crm_lookup()),
        "crm": crm(tools["lookup_order"]),
        "fanout": fanout(),
        "function": function(),
        "triage": triage(tools["issue_refund"]),
        "iteration-tools": iteration_with_tools(tools["lookup_order"]),
        "loop-default": chain(start(), refine(), loop_to(refine())),
        "loop-fallback": chain(start(), refine(), loop_to(refine(), fallbackMessage="Here is my best try.")),
        "loop-midway": loop_midway(),
        "retriever": chain(start(), retriever(shared.store)),
        "delegate-crash": chain(start(), hand_over("clerk"), reply("Thanks", "All done.")),
        "approval-dynamic": dynamic_approval(),
        "approval-loop": approval_loop(send_mail),
        "summary": chain(start(), agent("Agent", agentMemoryType="conversationSummary")),
        "agentstruct": chain(start(), agent("Agent", [uses(tools["web_search"])], agentStructuredOutput=email_shape)),
        "return-direct": chain(start(), agent("Agent", [uses(tools["lookup_order"], returnDirect=True)])),
        "tickets": chain(start(), agent("Agent", [broken_ticket_tool(shared.ticket_credential)])),
        "unstreamable": chain(start(), agent("Assistant")),  # Its post-processing keeps it from streaming.
        "sequential": sequential(tools["issue_refund"]),
        "office-files": chain(start(), agent("Assistant")),
    }


def crm_lookup():
    """An HTTP node that gets status 500 when the question holds X-0."""
    query = [{"key": "q", "value": "{{ question }}"}]
    return node("httpAgentflow", "CRM Lookup", method="GET", url=f"{MODEL}/mock/crm", queryParams=query)


def crm(lookup_order):
    """An HTTP node, a function that sets the state, and two branches that merge."""
    begin = start(startState=[{"key": "tier", "value": "none"}])
    lookup = crm_lookup()
    score = node(
        "customFunctionAgentflow",
        "Score",
        customFunctionInputVariables=[{"variableName": "crm", "variableValue": "{{ httpAgentflow_0 }}"}],
        customFunctionJavascriptFunction="const row = typeof $crm === 'string' ? JSON.parse($crm) : $crm;"
        "return {tier: row.tier || 'unknown'}",
        customFunctionUpdateState=[{"key": "tier", "value": "{{ output.tier }}"}],
    )
    pros = llm("Pros", "Begin with 'Pros:'", user="{{ question }}")
    cons = agent("Cons", [uses(lookup_order)], "Begin with 'Cons:'")
    merge = llm("Merge", "Begin with 'Merged:'", number=1, user="{{ llmAgentflow_0 }}")
    nodes, edges = chain(begin, lookup, score, pros, merge)
    return [*nodes, cons], [*edges, edge(score, cons), edge(cons, merge)]


def fanout():
    """An answer, and beside it an HTTP node that runs last."""
    begin = start()
    answer = llm("Answer", "Begin with 'Answer:'")
    audit = node("httpAgentflow", "Audit Log", method="POST", url=f"{MODEL}/mock/audit", bodyType="json", body="{}")
    return [begin, answer, audit], [edge(begin, answer), edge(begin, audit)]


def function():
    """A Custom Function that throws when the question is X-0, on a canvas with a Sticky Note."""
    shout = node(
        "customFunctionAgentflow",
        "Shout",
        customFunctionJavascriptFunction="if ($input === 'X-0') throw new Error('nothing to shout');"
        "return $input.toUpperCase()",
    )
    nodes, edges = chain(start(), shout)
    return [*nodes, node("stickyNoteAgentflow", "Note", note="Shouts the question.")], edges


def triage(issue_refund):
    begin = start()
    decide = node(
        "conditionAgentAgentflow",
        "Triage",
        conditionAgentModel="chatOpenAICustom",
        conditionAgentModelConfig=model_config() | {"modelName": "big-model"},
        conditionAgentInstructions="Sort the message.",
        conditionAgentInput="{{ question }}",
        conditionAgentScenarios=[{"scenario": "Money back"}, {"scenario": "Anything else"}],
    )
    refunds = agent("Refunds", [uses(issue_refund)])
    other = reply("Other", "Ask me about refunds.")
    return [begin, decide, refunds, other], [edge(begin, decide), edge(decide, refunds, 0), edge(decide, other, 1)]


def iteration_with_tools(lookup_order):
    each = node("iterationAgentflow", "Each", iterationInput=json.dumps(["A-1", "A-2"]))
    check = agent("Check", [uses(lookup_order)], parent=each, agentUserMessage="Where is {{ $iteration }}?")
    nodes, edges = chain(start(), each, reply("Done", "Both are checked."))
    return [*nodes, check], edges


def refine():
    return llm("Refine", "Begin with 'Again:'", user="{{ question }}")


def loop_to(target, limit=2, **inputs):
    back_to = f"{target['id']}-{target['data']['label']}"
    return node("loopAgentflow", "Repeat", loopBackToNode=back_to, maxLoopCount=limit, **inputs)


def loop_midway():
    """A loop that gives up, after which another node has the last word."""
    done = reply("Done", "All done.")
    nodes, edges = chain(start(), refine(), loop_to(refine()))
    return [*nodes, done], [*edges, edge(refine(), done)]


def retriever(store):
    return node(
        "retrieverAgentflow",
        "Search",
        retrieverKnowledgeDocumentStores=[{"documentStore": store}],
        retrieverQuery="{{ question }}",
        outputFormat="text",
    )


def dynamic_approval():
    """A Human Input whose question is written by a model."""
    begin = start()
    ask = node(
        "humanInputAgentflow",
        "Approve",
        humanInputDescriptionType="dynamic",
        humanInputModel="chatOpenAICustom",
        humanInputModelConfig=model_config(),
        humanInputModelPrompt="[say]Shall I go on?[/say]",
    )
    done = reply("Done", "All done.")
    return [begin, ask, done], [edge(begin, ask), edge(ask, done, 0)]


def approval_loop(send_mail):
    """A draft is written again until it is approved, and then sent."""
    draft = llm("Draft", "Begin with 'Draft:'", user="a note to Ada")
    ask = node("humanInputAgentflow", "Approve", humanInputDescriptionType="fixed", humanInputDescription="Send it?")
    send = node("toolAgentflow", "Send", **send_mail)
    again = loop_to(draft, limit=5)
    nodes, edges = chain(start(), draft, ask)
    return [*nodes, send, again], [*edges, edge(ask, send, 0), edge(ask, again, 1)]


def broken_ticket_tool(credential):
    """Flowise's Jira tool, aimed at a mock that answers 500. It returns the error as ordinary output."""
    config = {
        "FLOWISE_CREDENTIAL_ID": credential,
        "jiraHost": f"{MODEL}/mock/X-0",
        "jiraType": "issues",
        "issueActions": json.dumps(["listIssues"]),
    }
    return {"agentSelectedTool": "jiraTool", "agentSelectedToolConfig": config}


def sequential(issue_refund):
    """An older sequential flow, whose second agent asks before it uses its tool."""
    model = node("chatOpenAICustom", "Model", **model_config())
    memory = node("agentMemory", "Memory", databaseType="sqlite")
    refund = node("customTool", "Refund", selectedTool=issue_refund)
    begin = node("seqStart", "Start", model=instance(model), agentMemory=instance(memory))
    greeter = node(
        "seqAgent", "Agent", agentName="Greeter", systemMessagePrompt="Be brief.", sequentialNode=[instance(begin)]
    )
    cashier = node(
        "seqAgent",
        "Agent",
        number=1,
        agentName="Cashier",
        systemMessagePrompt="Be brief.",
        sequentialNode=[instance(greeter)],
        tools=[instance(refund)],
        interrupt=True,
        approvalPrompt="[say]Shall I refund it?[/say]",
    )
    end = node("seqEnd", "End", sequentialNode=instance(cashier))
    nodes, edges = chain(model, begin, greeter, cashier, end)
    return [*nodes, memory, refund], [*edges, edge(memory, begin), edge(refund, cashier)]
