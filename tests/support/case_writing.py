"""A judge that writes cases by a script."""

import json
import re

from support import chat_reply, write
from support.judges import YES, asked


class Writer:
    """`script` maps words of an aim to its tries, each a message or a list of turns. `later` is used after a miss."""

    def __init__(self, script, later=None, expected="The answer is polite", verdict=YES):
        self.script = script
        self.later = later or script
        self.expected = expected
        self.verdict = verdict
        self.prompts = []  # Those that asked for cases.

    def __call__(self, heard):
        prompt = asked(heard)
        aims = re.search(r'name="aims">\n(.*?)\n</data', prompt, re.S)
        if not aims:
            return chat_reply(self.verdict) if isinstance(self.verdict, str) else self.verdict
        self.prompts.append(prompt)
        script = self.later if 'name="earlier tries"' in prompt else self.script
        entries = []
        for number, aim in enumerate(aims[1].splitlines(), 1):
            tries = [one_try(each) for words, written in script.items() if words in aim for each in written]
            entries.append({"aim": number, "expected": self.expected, "tries": tries})
        return chat_reply(json.dumps({"aims": entries}))


def one_try(written):
    if isinstance(written, dict):
        return {"form": written, "turns": []}
    steps = [written] if isinstance(written, str) else written
    return {"turns": [one_turn(step) for step in steps]}


def one_turn(step):
    if step in ("approve", "reject"):
        return {"action": step, "text": ""}
    return {"action": "say", "text": step}


def use_judge(server, settings=""):
    write("forjinn.yaml", f"judge: {{openai: {{base_url: '{server.url}/v1', model: m1}}}}\n{settings}")
    return server
