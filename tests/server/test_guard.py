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


def cookie_of(dashboard):
    return get(dashboard, "/?token=abc").headers["Set-Cookie"].split("; ")[0]


def is_let_in(dashboard, **options):
    try:
        with connect(f"ws://{urlsplit(dashboard.url).netloc}/tab", proxy=None, **options) as socket:
            return socket.recv(60) == ""
    except InvalidStatus as refusal:
        if refusal.response.status_code != 403:
            raise
        return False


@pytest.fixture(scope="module")
def locked_dashboard(settings):
    with serving(settings, token="abc") as dashboard:
        yield dashboard


def test_the_page_may_load_only_its_own_files(dashboard):
    response = get(dashboard)
    assert response.status == 200
    assert response.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")


def test_no_file_outside_the_pages_folder_is_served(dashboard):
    assert get(dashboard, "/../app.py").status == 404


def test_another_host_name_is_refused(dashboard):
    assert get(dashboard, Host="other.example").status == 403


def test_another_port_is_answered_as_through_a_tunnel(dashboard):
    assert get(dashboard, Host="localhost:9000").status == 200


@pytest.mark.parametrize("origin", ["http://other.example", "http://127.0.0.1:1", "null"])
def test_another_origin_is_refused(dashboard, origin):
    assert get(dashboard, Origin=origin).status == 403
    assert not is_let_in(dashboard, origin=origin)


def test_the_pages_own_origin_is_let_in(dashboard):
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


@pytest.mark.parametrize("path", ["/", "/main.js", "/?token=", "/?token=ab", "/?token=%C3%A9"])
def test_a_request_without_the_token_is_refused_and_gets_no_cookie(locked_dashboard, path):
    response = get(locked_dashboard, path)
    assert response.status == 403
    assert response.headers["Set-Cookie"] is None


def test_the_token_in_the_address_sets_a_cookie_that_scripts_and_other_sites_cannot_use(locked_dashboard):
    attributes = get(locked_dashboard, "/?token=abc").headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Strict"} <= set(attributes)


def test_only_the_right_cookie_stands_for_the_token(locked_dashboard):
    cookie = cookie_of(locked_dashboard)
    assert get(locked_dashboard, "/main.js", Cookie=cookie).status == 200
    assert get(locked_dashboard, "/main.js", Cookie=f"{cookie}d").status == 403
    assert is_let_in(locked_dashboard, additional_headers={"Cookie": cookie})
    assert not is_let_in(locked_dashboard)


def test_the_cookie_does_not_let_another_origin_in(locked_dashboard):
    headers = {"Cookie": cookie_of(locked_dashboard)}
    assert not is_let_in(locked_dashboard, additional_headers=headers, origin="http://other.example")


@pytest.mark.slow
def test_off_loopback_the_command_prints_a_token_and_asks_everyone_for_it():
    apart = ["unshare", "--map-root-user", "--net"]
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.run([*apart, "true"]).returncode:
        pytest.skip("a network namespace cannot be made here")
    query, statuses = json.loads(subprocess.check_output([*apart, sys.executable, "-c", VISITOR]))
    assert len(query.removeprefix("?token=")) == 48
    assert statuses == [403, 200, 403, 200]
