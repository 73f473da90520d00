"""Wrong flags."""

import pytest
from support import spec


@pytest.mark.parametrize(
    "arguments",
    [
        "-k nothing",
        "--tag nothing",
        "--var x",
        "--timeout nan",
        "--min-pass-rate 90",
        "--shard 4/3",
        "--jobs 0",
        "gone/",
        "--config gone.yaml",
        "--record --replay",
        "--junit specs",
        "--junit specs/a.yaml",
        "--baseline gone",
        "--resume",
    ],
)
def test_a_wrong_flag_sends_nothing(cli, agent, arguments):
    path = spec("prompt: a, expect: [not_empty]")
    assert (cli("run", arguments).code, agent.heard, path.exists()) == (2, [], True)
