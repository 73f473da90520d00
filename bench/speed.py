"""Our wall time and memory beside the floor: a bare `requests` thread pool that reads no spec and writes no report.

Each case is one 28 KB reply and three text checks, with history and JUnit on. The two take turns, and each figure
is the median of the rounds. The last row grades answers from a table and asks no agent, so it has no floor.

    python bench/speed.py [--rounds N] [ROW...]
"""

import argparse
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

TESTS = Path(__file__).resolve().parents[1] / "tests"
FLOW = "00000000-0000-4000-8000-000000000001"
FLOOR = """
import re, threading, requests
from concurrent.futures import ThreadPoolExecutor
local = threading.local()
def case(i):
    local.session = getattr(local, "session", None) or requests.Session()
    text = local.session.post("{host}/api/v1/prediction/{flow}", json={{"question": f"Count {{i}}"}}).json()["text"]
    return "3" in text and "sorry" not in text and bool(re.search("^1", text))
assert all(ThreadPoolExecutor({jobs}).map(case, range({cases})))
"""
CASE = """  - name: case {0}
    prompt: Count {0}
    expect:
      - contains: '3'
      - not_contains: sorry
      - matches: ^1
"""
GIVEN_ANSWERS = """cases:
  - name: case {{ number }}
    each: answers.csv
    given: {answer: '{{ answer }}'}
    expect:
      - contains: '3'
      - not_contains: sorry
      - matches: ^1
"""


class Workload(NamedTuple):
    cases: int
    jobs: int
    delay: float | None  # The agent's seconds for each reply. None stands for given answers.
    rounds: int


WORKLOADS = [
    Workload(cases=1, jobs=1, delay=0, rounds=11),
    Workload(cases=1000, jobs=16, delay=0, rounds=11),
    Workload(cases=1000, jobs=64, delay=0.2, rounds=3),
    Workload(cases=10_000, jobs=16, delay=0, rounds=1),
    Workload(cases=100_000, jobs=1, delay=None, rounds=1),
]


def timed(arguments, folder):
    """The process's seconds, and its megabytes at the peak."""
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} did not pass")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def timed_run(folder, workload, *flags):
    command = f"-m forjinn_spec run spec.yaml --jobs {workload.jobs} --junit out.xml".split()
    figures = timed([*command, *flags], folder)
    assert sum(part.tag == "testcase" for _, part in ElementTree.iterparse(Path(folder, "out.xml"))) == workload.cases
    return figures


def round_with_agent(workload, host):
    with tempfile.TemporaryDirectory() as folder:
        floor_code = FLOOR.format(host=host, flow=FLOW, jobs=workload.jobs, cases=workload.cases)
        Path(folder, "floor.py").write_text(floor_code)
        cases = "".join(map(CASE.format, range(workload.cases)))
        Path(folder, "spec.yaml").write_text(f"chatflow: {FLOW}\ncases:\n{cases}")
        floor = timed(["floor.py"], folder)
        ours = timed_run(folder, workload, "--host", host)
    return *floor, *ours, ours[0] / floor[0]


def round_with_given_answers(workload):
    with tempfile.TemporaryDirectory() as folder:
        rows = "".join(f"{number},1 2 3 and then {number}\n" for number in range(workload.cases))
        Path(folder, "answers.csv").write_text(f"number,answer\n{rows}")
        Path(folder, "spec.yaml").write_text(GIVEN_ANSWERS)
        return timed_run(folder, workload)


@contextmanager
def agent(delay):
    """The address of a server that gives every prompt the same recorded reply."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--any count --pad 26000 --delay {delay}".split()
    server = subprocess.Popen([sys.executable, TESTS / "lab/replay.py", str(port), TESTS / "captures", *options])
    try:
        wait_until_listening(port)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()


def wait_until_listening(port):
    for _ in range(300):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    sys.exit("the agent did not start")


def medians(rounds):
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def measured_row(workload, rounds):
    start = f"| {workload.cases:,} | {workload.jobs} |"
    if workload.delay is None:
        figures = medians(round_with_given_answers(workload) for _ in range(rounds))
        return start + " none: given answers | | {:.2f} s, {:.0f} MB | |".format(*figures)
    with agent(workload.delay) as host:
        figures = medians(round_with_agent(workload, host) for _ in range(rounds))
    start += f" {workload.delay * 1000:.0f} ms |"
    return start + " {:.2f} s, {:.0f} MB | {:.2f} s, {:.0f} MB | {:.2f} |".format(*figures)


def compile_bytecode(folder):
    """pip compiles what it installs, but a clone may have no bytecode. Unmeasured rounds leave it in this folder."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("PYTHONPYCACHEPREFIX", folder)
    with agent(0) as host:
        round_with_agent(WORKLOADS[0], host)
    round_with_given_answers(WORKLOADS[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", type=int, metavar="ROW", help="from 1 to 5; by default all")
    parser.add_argument("--rounds", type=int, help="by default, the longer a row takes the fewer it has")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as bytecode:
        compile_bytecode(bytecode)
        print("| Cases | Jobs | Agent | Floor | Ours | Ratio |\n|---:|---:|---:|---:|---:|---:|")
        for number, workload in enumerate(WORKLOADS, start=1):
            if number in options.rows or not options.rows:
                print(measured_row(workload, options.rounds or workload.rounds), flush=True)
