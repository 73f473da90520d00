"""Peak memory when every reply is 200 KB and every case fails, with history and JUnit on.

python bench/memory.py
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from speed import FLOW, TESTS

if __name__ == "__main__":
    folder = Path(tempfile.mkdtemp())
    capture = (TESTS / "captures/count.json.json").read_text().replace(r"1\\n2\\n3\\n4\\n5", "word " * 40_000)
    (folder / "count.json.json").write_text(capture)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen([sys.executable, TESTS / "lab/replay.py", str(port), folder, "--any", "count"])
    try:
        time.sleep(1)
        for cases in (1000, 5000):
            listed = "".join(f"- {{prompt: {number}, expect: [{{matches: ^z}}]}}\n" for number in range(cases))
            (folder / "spec.yaml").write_text(f"chatflow: {FLOW}\ncases:\n{listed}")
            command = f"-m forjinn_spec run spec.yaml --host http://127.0.0.1:{port} --junit out.xml".split()
            process = subprocess.Popen([sys.executable, *command], cwd=folder, stdout=subprocess.DEVNULL)
            peak, junit = os.wait4(process.pid, 0)[2].ru_maxrss / 1024, (folder / "out.xml").stat().st_size / 2**20
            print(f"{cases:,} cases: {peak:.0f} MB at the peak, {junit:.0f} MB of JUnit")
    finally:
        server.kill()
