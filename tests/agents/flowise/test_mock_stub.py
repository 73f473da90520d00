"""The stub's JavaScript, run by Node as the server's sandbox runs it."""

import json
import re
import shutil
import subprocess

import pytest
from support.mock_matches import MATCHES

from forjinn_spec.agents.flowise.chat_ids import new_chat_id
from forjinn_spec.agents.flowise.mocking.stubs import Stop, Stubs, encoded, stop_in
from forjinn_spec.mocks import Mock, MockEntry, Mocks

NODE = shutil.which("node")
needs_node = pytest.mark.skipif(NODE is None, reason="needs Node.js")
SANDBOX = """
const calls = JSON.parse(require("fs").readFileSync(0, "utf8"));
const results = calls.map(({code, globals}) => {
  try {
    return require("vm").runInNewContext(`(function () {${code}})()`, globals);
  } catch (error) {
    return error.message;
  }
});
console.log(JSON.stringify(results));
"""
AWKWARD = "<p>\"'`${process.exit(1)} {{ question }} $& \\ \n\u2028😀 FLOWISE_NEWLINE node-fetch */"


def code_for(*entries, **options):
    return Stubs({1: Mocks((Mock("tool", entries),))}).code(["tool"], **options)


def call(code, arguments, chat_id=None):
    given = {f"${name}": value for name, value in arguments.items()} if isinstance(arguments, dict) else {}
    return {
        "code": code,
        "globals": {"$input": "", **given, "$vars": {}, "$flow": {"chatId": chat_id or new_chat_id(1)}},
    }


def run(*calls):
    """What each call returns, or the message that it throws."""
    done = subprocess.run([NODE, "-e", SANDBOX], input=json.dumps(calls).encode(), capture_output=True, check=True)
    return json.loads(done.stdout)


@needs_node
def test_the_stub_matches_as_the_table_says():
    calls = [call(code_for(MockEntry(wanted, "yes"), MockEntry(returns="no")), found) for wanted, found, _ in MATCHES]
    rows = [(wanted, found, result == "yes") for (wanted, found, _), result in zip(MATCHES, run(*calls), strict=True)]
    assert rows == list(MATCHES)


@needs_node
def test_any_text_is_matched_and_returned_as_text():
    assert run(call(code_for(MockEntry({AWKWARD: AWKWARD}, AWKWARD)), {AWKWARD: AWKWARD})) == [AWKWARD]


def test_data_is_only_letters_digits_and_percent_signs():
    assert re.fullmatch(r"[A-Za-z0-9%]+", encoded({AWKWARD: AWKWARD}))


def test_the_code_holds_no_variable_of_the_server():
    assert "{{" not in code_for(MockEntry(returns=AWKWARD), arguments=[AWKWARD, "id"])


@needs_node
def test_arguments_that_a_remote_sandbox_declares_as_constants_are_matched():
    code = 'const $id = "A-17";' + code_for(MockEntry({"id": "A-17"}, "yes"), arguments=["id", "absent"])
    assert run(call(code, {})) == ["yes"]


@needs_node
def test_an_unanswered_call_is_reported_with_its_arguments():
    arguments = {"why": "Aborted: (it's) 😀"}
    (message,) = run(call(code_for(), arguments))
    assert stop_in(f"Error in Agent node: {message})") == Stop("tool", arguments, knew_the_chat=True)
    assert "Aborted" not in message


@needs_node
@pytest.mark.parametrize("chat_id", [new_chat_id(2), "00000000-0001-4000-8000-000000000000"], ids=["set", "prefix"])
def test_an_unknown_chat_gets_no_answer(chat_id):
    (message,) = run(call(code_for(MockEntry(returns="yes")), {}, chat_id))
    assert not stop_in(message).knew_the_chat


@needs_node
def test_a_stopped_request_is_reported_without_its_headers():
    request = {
        "method": "POST",
        "url": "/crm",
        "headers": [{"key": "Authorization", "value": "secret"}],
        "bodyType": "formData",
        "body": [{"key": "who", "value": "Ada"}],
    }
    (message,) = run(call(code_for(is_http=True), {"request": json.dumps(request)}))
    assert stop_in(message).arguments == {"method": "POST", "url": "/crm", "query": {}, "body": {"who": "Ada"}}
