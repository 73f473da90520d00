"""`--help` lists commands and flags by subject, and drops none."""

import re

import pytest

from forjinn_spec.cli import cli as commands
from forjinn_spec.cli.help_sections import SUBJECTS


def flags_of(command):
    parameters = commands.get_command(None, command).params
    return [flag for parameter in parameters for flag in parameter.opts if flag[0] == "-"]


@pytest.mark.parametrize("command", ["run", "grade"])
def test_every_flag_stands_once_under_a_subject(cli, command):
    by_subject, _, other = cli(f"{command} --help").out.partition("Other:")
    listed = re.findall(r"(?m)(?:^  |, )(--?[a-z][a-z-]*)", by_subject)
    assert sorted(listed) == sorted(flags_of(command))
    assert re.findall(r"--[a-z-]+", other) == ["--help"]


def test_the_subjects_name_only_real_flags():
    named = {flag for flags in SUBJECTS.values() for flag in flags}
    assert named <= {*flags_of("run"), *flags_of("grade")}


def test_no_commands_summary_is_cut_short(cli):
    assert "..." not in cli("--help").out.partition("Start here:")[2]


def test_the_help_lists_every_command_under_its_own_name(cli):
    names = commands.list_commands(None)
    listed = re.findall(r"(?m)^  ([a-z]+)  ", cli("--help").out)
    assert sorted(listed) == names
    assert [commands.get_command(None, name).name for name in names] == names
