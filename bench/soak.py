"""1,000 two-turn conversations on the real server at 16 jobs; then again with the server killed midway, and resumed.

python bench/soak.py
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

LAB = Path(__file__).resolve().parents[1] / "tests/lab/lab"
SPEC = """
chatflow: 00000000-0000-4000-8000-000000000001
cases:
  - each: names.csv
    turns:
      - prompt: My name is {{ name }}.
      - prompt: What is my name?
        expect: [{equals: "Your name is {{ name }}."}]
"""


def lab(command):
    said = subprocess.run([sys.executable, LAB, command], check=True, stdout=subprocess.PIPE, text=True).stdout
    os.environ.update(line.removeprefix("export ").split("=", 1) for line in said.splitlines())


def run(flags, kill_after=None):
    began = time.monotonic()
    command = [sys.executable, "-m", "forjinn_spec", "run", "--jobs", "16", "--json", "out.json", *flags.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for number, _ in enumerate(process.stdout):
            if number == kill_after:
                lab("down")
    results = json.loads(Path("out.json").read_text())["results"]
    found = Counter((result["status"], result["attempts"][0]["cause"]) for result in results)
    print(f"{flags:12} exit {process.returncode} after {time.monotonic() - began:.0f} s: {dict(found)}", flush=True)
    return Counter(result["status"] for result in results)


if __name__ == "__main__":
    os.chdir(tempfile.mkdtemp())
    Path("specs").mkdir()
    Path("specs/soak.yaml").write_text(SPEC)
    Path("specs/names.csv").write_text("name\n" + "".join(f"Guest{number}\n" for number in range(1000)))
    lab("up")
    assert run("--no-stream") == {"PASS": 1000}
    assert run("--stream", kill_after=500).keys() == {"PASS", "ERROR"}
    lab("up")
    assert run("--resume") == {"PASS": 1000}
    lab("down")
