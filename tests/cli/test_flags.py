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


@pytest.mark.parametrize(
    "command, flag, values",
    [
        *(("run", flag, "ab") for flag in ("--chatflow", "--host", "--env", "--config", "--baseline", "--recordings")),
        *(("run", flag, "01") for flag in ("--min-pass-rate", "--max-error-rate", "--tolerance")),
        *(("run", flag, "12") for flag in ("--repeat", "--max-cases", "--shard", "--junit", "--json")),
        ("merge a.json", "--min-pass-rate", "01"),
        ("validate", "--chatflow", "ab"),
        ("coverage", "--min", "01"),
    ],
)
def test_a_second_value_is_refused(cli, command, flag, values):
    done = cli(command, *(f"{flag} {value}" for value in values))
    assert done.code == 2
    assert f"{flag} takes one value" in done.out


def test_the_same_value_twice_is_harmless(cli, demo):
    spec("prompt: a, expect: [not_empty]")
    assert cli("run --chatflow chat --chatflow chat --min-pass-rate 0.9 --min-pass-rate 90%").code == 0
