"""Fuzzes one of our parsers with atheris (pip install atheris). An input that breaks it is saved in the working folder.

python bench/fuzz.py spec|table|stream|trace|judge_reply [SECONDS]
"""

import os
import sys
import tempfile
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
with atheris.instrument_imports(include=["forjinn_spec"]):
    import parsers

    from forjinn_spec.checks.catalog import Catalog
    from forjinn_spec.spec import rows, sandbox, table_spec  # noqa: F401  (Else imported late, and not instrumented.)

    len(Catalog())

if __name__ == "__main__":
    parser, seconds, kept = getattr(parsers, sys.argv[1]), (sys.argv[2:] or ["600"])[0], Path.cwd()
    os.chdir(tempfile.mkdtemp())
    os.mkdir("corpus")
    for number, seed in enumerate(parsers.seeds(parser)):
        Path("corpus", str(number)).write_bytes(seed)
    options = [f"-max_total_time={seconds}", "-timeout=10", "-max_len=8000", f"-artifact_prefix={kept}/{sys.argv[1]}-"]
    atheris.Setup([sys.argv[0], "corpus", *options], parser)
    atheris.Fuzz()
