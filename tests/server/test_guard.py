"""Who may reach the dashboard."""

import http.client
import json
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from starlette.datastructures import Headers
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from rtau.server.guard import Guard
from tests.server.conftest import serving

# Runs where the only interface is a loopback of its own, which is given a second address.
VISITOR = """
import http.client, json, re, subprocess
from tests.rig import running
for command in ("ip link set lo up", "ip address add 192.0.2.7/32 dev lo"):
    subprocess.run(command.split(), check=True)
with running("serve", "--host", "0.0.0.0") as server:
    query = re.search(r"http://localhost:8417/(\\S*)", server.stdout.readline())[1]
    def status(host, path):
        connection = http.client.HTTPConnection(host, 8417, timeout=60)
        connection.request("GET", path)
        return connection.getresponse().status
    statuses = [status(host, path) for host in ("192.0.2.7", "127.0.0.1") for path in ("/", f"/{query}")]
    print(json.dumps([query, statuses]))
"""


def get(dashboard, path="/", **headers):
    connection = http.client.HTTPConnection(urlsplit(dashboard.url).netloc)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    connection.close()
    return response


def is_let_in(dashboard, **options):
    try:
        with connect(f"ws://{urlsplit(dashboard.url).netloc}/tab", proxy=None, **options) as socket:
            return socket.recv(60) == ""
    except InvalidStatus as refusal:
        if refusal.response.status_code != 403:
            raise
        return False


def test_the_page_may_load_only_its_own_files(dashboard):
    response = get(dashboard)
    assert response.status == 200
    assert response.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
    assert get(dashboard, "/../app.py").status == 404


def test_other_origins_and_host_names_are_refused(dashboard):
    assert get(dashboard, Host="localhost:9000").status == 200  # as through an SSH tunnel
    assert get(dashboard, Host="other.example").status == 403
    assert get(dashboard, Origin="http://other.example").status == 403
    for origin in ("http://other.example", "http://127.0.0.1:1", "null"):
        assert not is_let_in(dashboard, origin=origin)
    assert is_let_in(dashboard, origin=dashboard.url.rstrip("/"))


@pytest.mark.parametrize(
    ("listening", "asked", "answered"),
    [
        ("127.0.0.1", "192.0.2.7:80", False),
        ("127.0.0.1", "localhost.other.example", False),
        ("127.0.0.1", "[", False),
        ("::1", "[::1]:80", True),
        ("0.0.0.0", "192.0.2.7:80", True),
        ("0.0.0.0", "other.example", False),
        ("Lab.example", "lab.example:80", True),
    ],
)
def test_the_host_header_must_fit_the_address_listened_on(listening, asked, answered):
    assert (Guard(None, listening, None)._refusal(Headers({"host": asked})) is None) == answered


def test_a_token_in_the_address_sets_the_cookie_that_every_request_needs(settings):
    with serving(settings, token="abc") as dashboard:
        for path in ("/", "/main.js", "/?token=", "/?token=ab", "/?token=%C3%A9"):
            refused = get(dashboard, path)
            assert (refused.status, refused.headers["Set-Cookie"]) == (403, None)
        cookie, *attributes = get(dashboard, "/?token=abc").headers["Set-Cookie"].split("; ")
        assert {"HttpOnly", "SameSite=Strict"} <= {*attributes}
        assert get(dashboard, "/main.js", Cookie=cookie).status == 200
        assert get(dashboard, "/main.js", Cookie=f"{cookie}d").status == 403
        assert not is_let_in(dashboard)
        assert is_let_in(dashboard, additional_headers={"Cookie": cookie})
        assert not is_let_in(dashboard, additional_headers={"Cookie": cookie}, origin="http://other.example")


def test_off_loopback_the_command_prints_a_token_and_asks_everyone_for_it():
    apart = ["unshare", "--map-root-user", "--net"]
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.run([*apart, "true"]).returncode:
        pytest.skip("a network namespace cannot be made here")
    query, statuses = json.loads(subprocess.check_output([*apart, sys.executable, "-c", VISITOR]))
    assert len(query.removeprefix("?token=")) == 48
    assert statuses == [403, 200, 403, 200]
