"""What keeps a conversation from being the model for a case."""

from forjinn_spec.diagnostics import Problem, refuse
from forjinn_spec.engine.preflight import title_of
from forjinn_spec.flow import Flow, NoFlow
from forjinn_spec.model import Reply
from forjinn_spec.text import quote, quoted


def faults_of(reply: Reply) -> list[Problem]:
    """What went wrong inside a run that still gave an answer."""
    faults = [Problem(incident.message, incident.remedy) for incident in reply.incidents]
    for call in reply.tools:
        if call.error and not call.mocked:
            faults.append(Problem(f"the tool {call.title} failed with {quote(call.error)}"))
    return faults


def refuse_form_flow(flow: Flow | NoFlow) -> None:
    """Sent a prompt, a flow that starts with a form runs with its fields unfilled."""
    if isinstance(flow, Flow) and flow.form_fields:
        remedy = f"give its fields with `draft --form`, or under `form:` in a spec: {quoted(flow.form_fields)}"
        raise refuse(f"{title_of(flow)} starts with a form, not with a prompt", remedy)
