"""Rate limits, dead hosts, certificates and proxies."""

import socket
import ssl

import pytest
import trustme
from support import Raw, report, spec, statuses, write
from support.faults import ONE


def limited(wait):
    return Raw(b"Slow down", 429, "text/plain", (("Retry-After", wait),))


def test_a_rate_limit_is_waited_out_and_left_out_of_the_latency(cli, agent):
    agent.answer = lambda _: limited(1) if len(agent.posts) < 3 else "ok"
    spec(ONE)
    assert cli("run --json out.json").code == 0
    attempt = report()["results"][0]["attempts"][0]
    assert attempt["seconds"] - attempt["turns"][0]["seconds"] >= 1.99
    assert report()["run"]["calls"] == 3


@pytest.mark.parametrize(
    "wait, flags, sent", [(86400, "", 1), ("Fri, 01 Jan 2100 00:00:00 GMT", "", 1), (0, "", 3), (0, "--retries 0", 1)]
)
def test_a_rate_limit_that_lasts_is_an_error(cli, agent, wait, flags, sent):
    agent.answer = lambda _: limited(wait)
    spec(ONE)
    done = cli("run", flags)
    assert (done.code, len(agent.posts)) == (3, sent)
    assert "Slow down" in done.out


def test_a_dead_host_is_said_once(cli):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        port = closed.getsockname()[1]
    spec(*(f"prompt: {n}, expect: [not_empty]" for n in range(300)))
    done = cli(f"run --host http://127.0.0.1:{port} --json out.json")
    assert (done.code, done.out.count("cannot reach"), statuses()) == (3, 1, ["ERROR"] * 300)
    assert report()["run"]["calls"] <= 4 * 3


def test_a_private_certificate(cli, serve):
    authority = trustme.CA()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    server = serve(tls=context)
    spec(ONE)
    done = cli("run --json out.json --host", server.url)
    assert (done.code, report()["run"]["calls"]) == (3, 1)
    assert "ca_bundle" in done.out
    assert cli("run --insecure --host", server.url).code == 0
    authority.cert_pem.write_to_path("company.pem")
    write("forjinn.yaml", "ca_bundle: company.pem")
    assert cli("run --host", server.url).code == 0


def test_a_proxy_is_used_unless_no_proxy_names_the_host(cli, agent, serve, monkeypatch):
    proxy = serve()
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    spec(ONE)
    assert (cli("run").code, cli("run --host demo").code, len(proxy.posts), len(agent.posts)) == (0, 0, 1, 0)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert (cli("run").code, len(proxy.posts), len(agent.posts)) == (0, 1, 1)
