"""The local judge's `faithful` on people's labels, with its one fitted number tried on rows that it was not fitted to.

Each row needs `context`, `answer` and `faithful`. The bar that a claim must clear is refitted on four fifths of the
rows and tried on the rest, five times over.

    python bench/faithfulness.py ROWS.jsonl
"""

import json
import math
import random
import sys
from pathlib import Path

from forjinn_spec.audit.calibration import balanced_accuracy, bootstrap
from forjinn_spec.judges.local import LocalJudge

SHIFTS = [step / 2 for step in range(-12, 13)]


def margin(judge, row):
    """By how much, in log-odds, the answer has the 70% of supported claims that it needs."""
    context = row["context"] if isinstance(row["context"], list) else [row["context"]]
    supports = sorted((found.support for found in judge.weigh(context, judge.claims(row["answer"]), [])), reverse=True)
    deciding = min(max(supports[math.ceil(0.7 * len(supports) - 1e-9) - 1], 1e-12), 1 - 1e-12)
    return math.log(deciding / (1 - deciding))


def decided(rows, shift):
    return [(label, found >= shift) for label, found in rows]


def show(title, pairs):
    low, high = bootstrap(pairs, balanced_accuracy)
    print(f"{title}: {balanced_accuracy(pairs):.3f} ({low:.3f} to {high:.3f}), {len(pairs)} rows")


if __name__ == "__main__":
    judge, lines = LocalJudge(), Path(sys.argv[1]).read_text("utf-8").strip().split("\n")
    rows = [(row["faithful"], margin(judge, row)) for row in map(json.loads, lines)]
    show("as shipped", decided(rows, 0))
    random.Random(0).shuffle(rows)
    held_out = []
    for fold in range(5):
        others = [row for number, row in enumerate(rows) if number % 5 != fold]
        held_out += decided(rows[fold::5], max(SHIFTS, key=lambda shift: balanced_accuracy(decided(others, shift))))
    show("cross-validated", held_out)
