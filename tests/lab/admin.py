"""Flowise's admin API, as the builder's own page calls it."""

import http.cookiejar
import json
import urllib.error
import urllib.request

from catalog import HOST

COOKIES = http.cookiejar.CookieJar()
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(COOKIES))


def api(path, body=None, method=None):
    request = urllib.request.Request(
        f"{HOST}/api/v1/{path}",
        None if body is None else json.dumps(body).encode(),
        {"Content-Type": "application/json", "x-request-from": "internal"},
        method=method,
    )
    try:
        with OPENER.open(request, timeout=120) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        raise SystemExit(f"{path}: {error.code} {error.read().decode()}") from None
