"""Shell completion."""

import os
import subprocess
import sys


def test_shell_completion(cli):
    assert "_FORJINN_SPEC_COMPLETE" in cli("completion zsh").out
    typed = {"_FORJINN_SPEC_COMPLETE": "bash_complete", "COMP_WORDS": "forjinn-spec checks never_", "COMP_CWORD": "2"}
    out = subprocess.check_output([sys.executable, "-m", "forjinn_spec"], env=os.environ | typed, text=True)
    assert out.split() == ["plain,never_calls", "plain,never_visits"]
