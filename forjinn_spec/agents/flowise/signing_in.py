"""The headers of a request: the user's own, the flow's key, and the login."""

from collections.abc import Mapping

from forjinn_spec.checks.base import Invalid
from forjinn_spec.diagnostics import refuse
from forjinn_spec.http.keys import LOGIN_VARIABLE, secret
from forjinn_spec.model import Cause, NoVerdict, Obstacle
from forjinn_spec.spec.headers import check_name, check_value
from forjinn_spec.spec.plan import AgentRef
from forjinn_spec.text import listing

_FROM = "x-request-from"
_AS_WE_SPELL = {name.lower(): name for name in ("Authorization", "Cookie", _FROM)}


class SignIn:
    """What one server is shown, to let us in. Raises Refused for a header that cannot be sent."""

    def __init__(self, keys: Mapping[str, str], own_headers: Mapping[str, str]) -> None:
        self._keys = keys
        self.own_headers = _checked(own_headers)

    def headers(self, chatflow: AgentRef, cookies: Mapping[str, str], prefer_key: bool = False) -> dict[str, str]:
        """With `prefer_key`, the login is sent only when there is no key."""
        headers = dict(self.own_headers)
        key = secret(chatflow.key_variable, self._keys)
        if key and "Authorization" in headers:
            message = f"the key in {chatflow.key_variable} and your own header Authorization cannot both be sent"
            raise NoVerdict(message, "remove one of them", Cause.CHATFLOW)
        if key:
            headers["Authorization"] = f"Bearer {key}"
        token = secret(LOGIN_VARIABLE, self._keys)
        if prefer_key and "Authorization" in headers and (key or not token):
            if headers.get(_FROM) == "internal":
                del headers[_FROM]
        elif token:
            headers[_FROM] = "internal"
            cookies = {**cookies, "token": token}
        if cookies:
            headers["Cookie"] = _cookie_header(headers.get("Cookie", ""), cookies)
        return headers

    def ways(self, chatflow: AgentRef) -> list[dict[str, str]]:
        """With the login header the admin API ignores the key, so the key is first tried by itself."""
        with_key = self.headers(chatflow, {}, prefer_key=True)
        with_login = self.headers(chatflow, {})
        return [with_key] if with_key == with_login else [with_key, with_login]

    def private_values(self) -> list[str]:
        """The values of the user's own headers that may be secrets."""
        return [value for name, value in self.own_headers.items() if name != _FROM]

    def explained(self, error: NoVerdict) -> NoVerdict:
        """A refusal, with the part that the user's own headers may have in it."""
        if error.obstacle is not Obstacle.KEY_REFUSED or not self.own_headers:
            return error
        remedy = error.remedy
        if self.own_headers.get(_FROM) == "internal" and not secret(LOGIN_VARIABLE, self._keys):
            remedy += f"; `{_FROM}: internal` stands in for neither, and can make a server ignore the key"
        others = [name for name in self.own_headers if name != _FROM]
        if others:
            remedy += f"; if a gateway refused, check the value of {listing(others)} under `headers`"
        return NoVerdict(error.message, remedy, error.cause, error.obstacle)


def _checked(headers: Mapping[str, str]) -> dict[str, str]:
    checked: dict[str, str] = {}
    for name, value in headers.items():
        if not (isinstance(name, str) and isinstance(value, str)):
            raise refuse(f"the header {name} is not a text", "give each name and value as a text")
        try:
            check_name(name, list(checked))
            check_value(value, f"the header {name}")
        except Invalid as error:
            raise refuse(error.message, error.remedy) from None
        checked[_AS_WE_SPELL.get(name.lower(), name)] = value.strip()
    return checked


def _cookie_header(own: str, cookies: Mapping[str, str]) -> str:
    """The user's own cookies, and those of the login and the chat, which replace any of the same name."""
    own_pairs = [pair.strip() for pair in own.split(";") if pair.strip()]
    kept = [pair for pair in own_pairs if pair.partition("=")[0] not in cookies]
    return "; ".join([*kept, *(f"{name}={value}" for name, value in cookies.items())])
