"""A project's own check. forjinn.yaml names this file under `plugins`."""

import re
from dataclasses import dataclass

from forjinn_spec import Check, Example, Subject, Verdict, option, verdict


@dataclass(frozen=True, kw_only=True)
class NamesOrder(Check):
    """The answer names an order number, such as A-17."""

    series: str = option("The letter that the number must start with. Without it, any.", "")
    example = Example("names_order: A", passes="Order A-17 has shipped.", fails="It has shipped.")

    def evaluate(self, seen: Subject) -> Verdict:
        orders = re.findall(r"\b[A-Z]-\d+\b", seen.answer)
        return verdict(
            any(order.startswith(self.series) for order in orders),
            expected=f"the answer to name an order of the series {self.series or 'A to Z'}",
            found=f"it names {', '.join(orders) or 'none'}",
            remedy="ask the agent to repeat the order number",
        )
