"""The server's own errors, in plain words and with what to do."""

import re

from forjinn_spec.http.bodies import error_text, is_page
from forjinn_spec.model import Cause, NoVerdict
from forjinn_spec.text import brief

SEE_EXECUTIONS = "open the flow's Executions page in the builder to see what went wrong"
_PREFIX = re.compile(r"^(?:Error: )?\w+Services?\.\w+ - (?:Error: )?")


def server_said(message: str, lead: str = "the flow failed") -> NoVerdict:
    said = brief(_PREFIX.sub("", message), 500)
    # A model's own "401 Unauthorized" comes inside "Error in … node", and is no fault of our key.
    if re.fullmatch(r"(?i)(?:error: )?unauthori[sz]ed(?: access)?\b(?!.* node).*", said):
        return wrong_key(said)
    if re.match(r"(?i)chatflow (?:\S+ )?not found", said):
        remedy = "copy the flow's address from your browser into `chatflow`, and check that `host` is its server"
        return NoVerdict(f"the server has no such chatflow ({said})", remedy, Cause.CHATFLOW)
    return NoVerdict(f"{lead}: {said or 'it gave no reason'}", SEE_EXECUTIONS)


def wrong_key(said: str) -> NoVerdict:
    remedy = "put the flow's API key in {key}, or your login token in FORJINN_TOKEN"
    return NoVerdict(f"the server refused the key ({said})", remedy, Cause.CHATFLOW)


def http_fault(status: int, body: bytes, host: str, admitted: bool = False) -> NoVerdict:
    """Once the key has been `admitted`, a 403 is about this one prompt."""
    said = error_text(body)
    if (status == 401 or (status == 403 and not admitted)) and not is_page(body):
        return wrong_key(f"HTTP {status}: {brief(said, 300)}")
    if is_page(body) and status in (200, 404, 405):
        remedy = "set `host` to the builder's own address, with no page after it; a login page may also be in the way"
        return NoVerdict(f"{host} answered with {said}, not with the agent's API", remedy, Cause.HOST)
    if status in (502, 503, 504) or is_page(body):
        remedy = "a gateway in front of the agent gave up or refused; the turn was not resent, as tools may have run"
        return NoVerdict(f"the server answered HTTP {status}: {brief(said, 300)}", remedy, Cause.CONNECTION)
    return server_said(said, f"the server answered HTTP {status}")
