"""Attached files go under the names and types that the server accepts, or not at all."""

from pathlib import Path

import pytest
from support import Raw, flow, write

from forjinn_spec.agents.flowise import uploads
from forjinn_spec.agents.flowise.client import Client
from forjinn_spec.model import Message, NoVerdict


def send(server, name):
    write(name, "words")
    return Client(server.url, keys={}).conversation(flow(1)).send(Message("hello", attach=(Path(name),)))


@pytest.mark.parametrize(
    ("name", "sent_as", "mime_type"),
    [
        ("a.yaml", "a.yaml", "application/x-yaml"),
        ("a.yml", "a.yml.yaml", "application/x-yaml"),
        ("a.htm", "a.htm.html", "text/html"),
        ("a.markdown", "a.markdown.md", "text/markdown"),
        ("A.PDF", "A.PDF.pdf", "application/pdf"),
        ("a.docx", "a.docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
        ("a.xlsx", "a.xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
        ("notes", "notes", "application/octet-stream"),
    ],
)
def test_a_document_gets_a_name_and_type_that_match(name, sent_as, mime_type):
    assert uploads.as_document(Path(name)) == (sent_as, mime_type)


def test_checks_see_the_name_that_the_user_gave(agent):
    agent.answer = lambda heard: [{"content": "words"}] if "/attachments/" in heard.path else "fine"
    reply = send(agent, "a.yml")
    assert reply.attachments[0].name == "a.yml"
    assert agent.posts[-1].body["uploads"][0]["name"] == "a.yml.yaml"


@pytest.mark.parametrize(("name", "remedy"), [("a.yml", "allow the type application/x-yaml"), ("a.log", "save it as")])
def test_a_refused_document_gets_a_remedy_that_can_work(agent, name, remedy):
    agent.answer = lambda _: Raw(b'{"message": "File type is not allowed"}', 400)
    with pytest.raises(NoVerdict) as raised:
        send(agent, name)
    assert remedy in raised.value.remedy


def test_audio_travels_with_the_prompt(agent):
    agent.lookup = lambda _: {"isSpeechToTextEnabled": True}
    send(agent, "a.m4a")
    entry = {"type": "audio", "name": "a.m4a", "mime": "audio/mp4", "data": "data:audio/mp4;base64,d29yZHM="}
    assert [post.body["uploads"] for post in agent.posts] == [[entry]]


@pytest.mark.parametrize(
    ("name", "settings", "said"),
    [
        ("a.mp3", {"isSpeechToTextEnabled": True}, "does not transcribe .mp3"),
        ("a.webm", {"isSpeechToTextEnabled": False}, "speech to text off"),
        ("a.webm", Raw(b"{}", 404), "did not say whether"),
    ],
)
def test_audio_that_the_server_may_ignore_is_not_sent(agent, name, settings, said):
    agent.lookup = lambda _: settings
    with pytest.raises(NoVerdict, match=said):
        send(agent, name)
    assert agent.posts == []


def test_two_recordings_in_one_turn_are_not_sent(agent):
    agent.lookup = lambda _: {"isSpeechToTextEnabled": True}
    write("a.m4a", "words")
    chat = Client(agent.url, keys={}).conversation(flow(1))
    with pytest.raises(NoVerdict, match="only the last"):
        chat.send(Message("hello", attach=(Path("a.m4a"), Path("a.m4a"))))
    assert agent.posts == []
