"""Which key a server may be sent: one that is held in memory, else the environment's, else the keyring's.

Keys in memory belong to a project's folder, not to a Request, since requests are copied and stored in the history.
"""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import NamedTuple, TypeVar

from forjinn_spec.diagnostics import Problem
from forjinn_spec.engine.secrets import Secrets
from forjinn_spec.files import shown
from forjinn_spec.history.withheld_keys import WithheldKeys
from forjinn_spec.http import system_keyring
from forjinn_spec.http.keys import LOGIN_VARIABLE
from forjinn_spec.once import Once
from forjinn_spec.spec.addresses import origin_of as origin_of

T = TypeVar("T")


class Place(Enum):
    """Where a key was found."""

    MEMORY = "memory"
    ENVIRONMENT = "environment"
    KEYRING = "keyring"
    NOWHERE = "nowhere"


class Slot(NamedTuple):
    """What a key is for."""

    origin: str
    variable: str  # The environment variable that the key stands in for.


@dataclass(frozen=True)
class GivenKey:
    """A key that someone typed."""

    slot: Slot
    key: str = field(repr=False)


class HeldKeys:
    """The keys of one project that this process holds in memory."""

    def __init__(self, root: Path) -> None:
        self.withheld = WithheldKeys(root)
        self._keys: dict[Slot, str] = {}
        self._origins_of_variables: dict[str, set[str]] = {}
        self.seen: frozenset[str] = frozenset()  # Also forgotten keys, which a run in progress may still use.

    def hold(self, given: GivenKey) -> None:
        self.note(given.key)
        self._keys[given.slot] = given.key

    def forget(self, slot: Slot) -> None:
        self._keys.pop(slot, None)

    def get(self, slot: Slot) -> str:
        return self._keys.get(slot, "")

    def note(self, key: str) -> None:
        """Have this key removed from results."""
        with _NOTING:
            self.seen |= {key}

    def bind_variable(self, variable: str, origins: Iterable[str]) -> None:
        """Keep an environment variable's key to these origins. The first binding stays."""
        self._origins_of_variables.setdefault(variable, set(origins))

    def allows_variable(self, slot: Slot, key: str) -> bool:
        """Whether this key, which is in the slot's environment variable, may go to the slot's origin."""
        if self.withheld.has(slot.origin, slot.variable, key):
            return False
        origins = self._origins_of_variables.get(slot.variable)
        return origins is None or slot.origin in origins


_NOTING = threading.Lock()
_BY_FOLDER: Once[Path, HeldKeys] = Once()


def held_keys(root: Path) -> HeldKeys:
    return _BY_FOLDER.get(root.resolve(), lambda: HeldKeys(root.resolve()))


class KeysAt(Mapping[str, str]):
    """The keys that one origin may be sent, by the names of their variables."""

    def __init__(
        self, address: str, held: HeldKeys, environment: Mapping[str, str] | None = None, trial: GivenKey | None = None
    ) -> None:
        """`trial` stands in for whatever else its slot holds, even when it is empty."""
        self._origin = origin_of(address)
        self._held = held
        self._environment = os.environ if environment is None else environment
        self._trial = trial
        self._from_keyring: Once[str, str] = Once()

    def find(self, variable: str, in_keyring: bool = True) -> tuple[str, Place]:
        slot = Slot(self._origin, variable)
        if self._trial and self._trial.slot == slot:
            return self._trial.key, Place.MEMORY
        if self._held.get(slot):
            return self._held.get(slot), Place.MEMORY
        key = self._environment.get(variable, "").strip()
        if key and self._held.allows_variable(slot, key):
            return key, Place.ENVIRONMENT
        if in_keyring and variable != LOGIN_VARIABLE:  # A login lasts an hour, so none is kept.
            key = self._from_keyring.get(variable, lambda: system_keyring.read(self._origin, variable))
            if key:
                self._held.note(key)
                return key, Place.KEYRING
        return "", Place.NOWHERE

    def about_withheld_keys(self) -> Iterator[Problem]:
        """A warning for each key of the environment that is kept from this origin, with none in its place."""
        withheld = self._held.withheld
        for variable in withheld.variables(self._origin):
            key = self._environment.get(variable, "").strip()
            if withheld.has(self._origin, variable, key) and variable not in self:
                message = f"the key in {variable} is not sent to {self._origin}, as it was set for another server"
                remedy = f"put this server's key there; if the key is meant for both, delete {shown(withheld.file)}"
                yield Problem(message, remedy, warning=True)

    def __getitem__(self, variable: str) -> str:
        key, place = self.find(variable)
        if place is Place.NOWHERE:
            raise KeyError(variable)
        return key

    def __iter__(self) -> Iterator[str]:
        """Keys are asked for by name, and never listed."""
        return iter(())

    def __len__(self) -> int:
        return 0


class ProjectSecrets(Secrets):
    """These keys, and every key that is held or read from the keyring by the time that something is scrubbed."""

    def __init__(self, keys: Iterable[str], held: HeldKeys) -> None:
        self._keys = frozenset(keys)
        self._held = held
        self._by_keys: Once[frozenset[str], Secrets] = Once()

    def scrub(self, value: T) -> T:
        return self._current().scrub(value)

    def refuse_if_added(self, before: str, after: str) -> None:
        self._current().refuse_if_added(before, after)

    def _current(self) -> Secrets:
        seen = self._held.seen
        return self._by_keys.get(seen, lambda: Secrets(self._keys | seen))
