"""Our wall time and memory beside the floor: a bare `requests` thread pool that reads no spec and writes no report.

Each case is one 28 KB reply and three text checks, with history and JUnit on. The two take turns, and each figure
is the median of the rounds.

    python bench/speed.py [ROUNDS]
"""

import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

TESTS = Path(__file__).resolve().parents[1] / "tests"
FLOW = "00000000-0000-4000-8000-000000000001"
WORKLOADS = [(1, 1, 0), (1000, 16, 0), (1000, 64, 0.2), (10_000, 16, 0)]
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


def timed(arguments, folder):
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} did not pass")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def one_round(host, cases, jobs):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "floor.py").write_text(FLOOR.format(host=host, flow=FLOW, jobs=jobs, cases=cases))
        Path(folder, "spec.yaml").write_text(f"chatflow: {FLOW}\ncases:\n" + "".join(map(CASE.format, range(cases))))
        floor = timed(["floor.py"], folder)
        ours = timed(f"-m forjinn_spec run spec.yaml --host {host} --jobs {jobs} --junit out.xml".split(), folder)
        assert sum(part.tag == "testcase" for _, part in ElementTree.iterparse(Path(folder, "out.xml"))) == cases
    return *floor, *ours, ours[0] / floor[0]


def measure(cases, jobs, delay, rounds):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--any count --pad 26000 --delay {delay}".split()
    server = subprocess.Popen([sys.executable, TESTS / "lab/replay.py", str(port), TESTS / "captures", *options])
    try:
        time.sleep(1)
        figures = [one_round(f"http://127.0.0.1:{port}", cases, jobs) for _ in range(rounds)]
    finally:
        server.kill()
    return [statistics.median(column) for column in zip(*figures, strict=True)]


if __name__ == "__main__":
    rounds = int(sys.argv[1]) if sys.argv[1:] else 7
    print("| Cases | Jobs | Agent | Floor | Ours | Ratio |\n|---:|---:|---:|---:|---:|---:|")
    for cases, jobs, delay in WORKLOADS:
        row = "{:.2f} s, {:.0f} MB | {:.2f} s, {:.0f} MB | {:.2f}".format(*measure(cases, jobs, delay, rounds))
        print(f"| {cases:,} | {jobs} | {delay * 1000:.0f} ms | {row} |", flush=True)
