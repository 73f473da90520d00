"""`doctor` names what is wrong with a setup."""

import socket

from support import Raw, chat_reply, spec, write


def test_doctor_on_a_healthy_project(cli, repository):
    done = cli("doctor --probe --chatflow orders")
    assert (done.code, done.out.count(": works")) == (0, 5)
    assert "compatibility, not quality" in done.out


def test_doctor_names_each_problem_with_its_remedy(cli, agent, serve):
    agent.answer = lambda _: Raw(b'{"message": "Unauthorized"}', 500)
    lenient = serve(chat_reply('{"verdict": "yes"}'))
    write("forjinn.yaml", f"judge: {{openai: {{base_url: '{lenient.url}', model: m}}}}")
    spec("prompt: a, expect: [not_empty]")
    done = cli("doctor")
    assert done.code == 1
    assert "2 problems" in done.out
    assert "FORJINN_API_KEY" in done.out
    assert "a PASS on an easy" in done.out
    with socket.create_server(("127.0.0.1", 0)) as closed:
        port = closed.getsockname()[1]
    assert "cannot reach" in cli(f"doctor --retries 0 --host http://127.0.0.1:{port}").out
