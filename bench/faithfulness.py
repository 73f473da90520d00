"""The local judge's `faithful` on labelled rows: how often it agrees with the labels, and how long it takes.

Each row needs `answer`, `sources` or `context`, and `verdict` ("pass" or "fail") or `faithful` (true or false).

    python bench/faithfulness.py ROWS.jsonl
"""

import json
import statistics
import sys
import time
from pathlib import Path

from forjinn_spec.audit.calibration import balanced_accuracy, bootstrap
from forjinn_spec.checks.judged.claims import CITATION, LIKELY
from forjinn_spec.judges.local import LocalJudge


def passes(judge, row):
    """Whether the row's sources support every claim of its answer."""
    sources = row.get("sources") or row["context"]
    if isinstance(sources, str):
        sources = [sources]
    claims = judge.claims(CITATION.sub("", row["answer"]))
    return all(found.support >= LIKELY for found in judge.weigh(sources, claims, []))


def main(path):
    judge = LocalJudge()
    pairs = []
    seconds = []
    for line in path.read_text("utf-8").strip().split("\n"):
        row = json.loads(line)
        label = row["faithful"] if "faithful" in row else row["verdict"] == "pass"
        start = time.process_time()
        pairs.append((label, passes(judge, row)))
        seconds.append(time.process_time() - start)

    right = [passed for label, passed in pairs if label]
    wrong = [passed for label, passed in pairs if not label]
    low, high = bootstrap(pairs, balanced_accuracy)
    print(f"right answers that pass: {right.count(True)} of {len(right)}")
    print(f"wrong answers that fail: {wrong.count(False)} of {len(wrong)}")
    print(f"balanced accuracy: {balanced_accuracy(pairs):.3f} ({low:.3f} to {high:.3f})")
    print(f"median processor time: {statistics.median(seconds):.1f} s an answer")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
