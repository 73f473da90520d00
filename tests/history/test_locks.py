"""The lock of a run that is going."""

from pathlib import Path

import pytest

from forjinn_spec.diagnostics import Refused
from forjinn_spec.history.database import private_folder
from forjinn_spec.history.locks import RunLock, refuse_if_going


@pytest.mark.parametrize("second", [RunLock, refuse_if_going])
def test_a_run_is_refused_until_its_lock_is_released(second):
    root = Path.cwd()
    private_folder(root)
    lock = RunLock(root, "one")
    second(root, "another")
    with pytest.raises(Refused):
        second(root, "one")
    lock.release()
    second(root, "one")
