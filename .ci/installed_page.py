"""Shows that an installed copy holds its schemas and serves its page. Run it in a project that `init` made."""

import re
import subprocess
from importlib.resources import files

import requests

assert (files("forjinn_spec") / "schemas" / "spec.schema.json").is_file()
with subprocess.Popen(["forjinn-spec", "ui", "--no-browser"], stdout=subprocess.PIPE, text=True) as page:
    try:
        base, token = re.search(r"(http://\S+)/(\?token=\S+)", page.stdout.readline()).groups()
        for path in ("/chat", "/history", "/static/page.js", "/shared/style.css"):
            requests.get(base + path + token, timeout=30).raise_for_status()
    finally:
        page.terminate()
