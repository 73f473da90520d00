"""A likely cause in its parts, and the sentences that are made of them."""

from dataclasses import dataclass
from typing import NamedTuple

from forjinn_spec.analysis.differences import Difference
from forjinn_spec.results import CauseReason, LikelyCause
from forjinn_spec.text import fingerprint


class Symptom(NamedTuple):
    """What a case does, worded for one case and for several."""

    one: str  # Such as "now leaves Router by General".
    many: str  # Such as "now leave Router by General".


def now(verb: str, rest: str = "") -> Symptom:
    """The symptom for a regular verb, which is given in its plural form."""
    ending = "es" if verb.endswith(("s", "ch", "o")) else "s"
    return Symptom(f"now {verb}{ending} {rest}".strip(), f"now {verb} {rest}".strip())


@dataclass(frozen=True)
class Finding:
    """What is seen of a regression, and what explains it."""

    reason: CauseReason
    symptom: Symptom
    explanation: str  # Whole sentences that fit one case and several.
    remedy: str
    at: Difference | None = None
    edited_nodes: tuple[str, ...] = ()

    def as_cause(self, agent_id: str, earlier_run: str) -> LikelyCause:
        plural = f"cases {self.symptom.many}. {self.explanation}".strip()
        node_id = self.at.node.id if self.at else ""
        # Two flows may have nodes of the same name.
        place = f"{agent_id} {node_id}" if self.at else ""
        return LikelyCause(
            reason=self.reason,
            key=f"{self.reason.value}:{fingerprint(place + plural, 12)}",
            sentence=f"This case {self.symptom.one}. {self.explanation}".strip(),
            plural=plural,
            remedy=self.remedy,
            earlier_run=earlier_run,
            node_id=node_id,
            node=self.at.node.label if self.at else "",
            edited_nodes=self.edited_nodes,
            turn=self.at.turn if self.at else None,
        )
