"""Which part of an answer is its JSON."""

import pytest

from forjinn_spec.checks.json_answers import json_in

DATA = '{"a": 1}'
DRAFT = '```json\n{"a": 0}\n```\n'


@pytest.mark.parametrize("before", ["", "Here it is.\n", DRAFT + "That was wrong.\n", "```bash\nls\n```\n"])
@pytest.mark.parametrize(
    "layout",
    [
        "```json\n@\n```",
        "```JSON\n@\n```",
        "``` json\n@\n```",
        "```jsonc\n@\n```",
        "```json title=x\n@\n```",
        "```\n@\n```",
        "~~~json\n@\n~~~",
        "````json\n@\n````",
        "```json\r\n@\r\n```\r\n",
        "```json\n@",
        "````json\n@\n```",
        "> ```json\n@\n```",
        "```json\n@```",
        "```json @ ```",
        "```json@```",
        "``` @ ```",
        "Result: ```json\n@\n```",
        "Result: ```\n@\n```",
        "Result: ```json @``` and that is all.",
        "```json\n@\n``` Anything else?",
        "> ```json\n> @\n> ```",
        "- ```json\n  @\n  ```",
        "1. Result:\n   ```json\n@\n   ```",
        "        ```json\n        @\n        ```",
        "<answer>\n```json\n@\n```\n</answer>",
        "````markdown\n```json\n@\n```\n````",
        "```bash\nls\n```json\n@\n```",
        "Put ``` around it:\n```json\n@\n```",
        "See [1]\n```json\n@\n```",
        "```json\n@\n```\nThen run:\n```bash\nls\n```",
        "```json\n@\n```\n```python\nx = {}\n```",
        "```json\n@\n```\nStatus:\n```\n200\n```",
        "```json\n@\n```\nLog:\n```\n[INFO] done\n```",
        "```json\n@\n```\nLog:\n```\n[2024-01-01] done\n```",
    ],
)
def test_the_last_json_block_is_the_answer(before, layout):
    assert json_in(before + layout.replace("@", DATA)) == {"a": 1}


@pytest.mark.parametrize(
    "answer, data",
    [
        ("500", 500),
        ("```\n500\n```", 500),
        ("Code:\n```json\n500\n```", 500),
        ("Code: ```json 500 ``` it is.", 500),
        ("List:\n```\n[1]\n```", [1]),
        ('```json\n{"a": "use ```x``` here"}\n```', {"a": "use ```x``` here"}),
        ('```json\n["```json [1]```"]\n```', ["```json [1]```"]),
        ('```json\n{"a": "**b** &amp; \u2028"}\n```', {"a": "**b** &amp; \u2028"}),
    ],
)
def test_the_data_is_kept_as_it_is_written(answer, data):
    assert json_in(answer) == data


@pytest.mark.parametrize(
    "answer",
    [
        "Error code:\n```\n500\n```",
        'Sure! {"a": 1}',
        '```python\n{"a": 1}\n```',
        DRAFT + '```json\n{"a": \n```',
        DRAFT + '```json\n{"a": 1',
        DRAFT + "```json\n",
        DRAFT + '```\n{"a": 1,}\n```',
        DRAFT + "```\n{'a': 1}\n```",
        DRAFT + "```\n[1, 2",
        DRAFT + 'Final: ```json {"a": ',
    ],
)
def test_no_other_block_stands_in_for_json_that_is_absent_or_broken(answer):
    with pytest.raises(ValueError, match="is not JSON"):
        json_in(answer)
