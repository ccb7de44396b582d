"""Makes the page's requests, over a real socket and real HTTP."""

import http.client
import json
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import cv2
from websockets.sync.client import connect

from tests.rig import until


class Client:
    """One tab. `calibrations` is the file of them that it was last given."""

    def __init__(self, socket, host):
        self.socket = socket
        self.calibrations = b""
        self._host = host
        self._frame_count = 0
        self._time = 0
        self._address = self.ask("get_setup")["address"]

    def request(self, method, path, body=None):
        """The status and the body."""
        with closing(http.client.HTTPConnection(self._host, timeout=60)) as connection:
            connection.request(method, f"{self._address}/{path}", body)
            response = connection.getresponse()
            return response.status, response.read()

    def ask(self, action, payload=b"", **arguments):
        self.socket.send(json.dumps({"do": action, **arguments}).encode() + b"\n" + payload)
        reply = json.loads(until(lambda: self.socket.recv(60)))  # a heartbeat is empty
        reply["files"] = {name: self.request("GET", f"files/{name}")[1] for name in reply["files"]}
        self.calibrations = reply["files"].get("calibrations", self.calibrations)
        if "setup" in reply:
            self._bar_names = [bar["name"] for bar in reply["setup"]["bars"]]
        return reply

    def open_camera(self, calibrations=b""):
        if calibrations:
            self.upload(calibrations)
        self.ask("open_camera", hasCalibrations=bool(calibrations))
        return self

    def show(self, picture, step_s=0.1, count=1):
        """Send the camera's next frames: an image, or the bytes of its file. Gives the last reply."""
        jpeg = picture if isinstance(picture, bytes) else encode(picture)
        for _ in range(count):
            self._frame_count += 1
            self._time += step_s
            reply = self.ask("read_frame", jpeg, time=self._time, number=self._frame_count, dropped=0)
        return reply

    def calibrate(self, picture):
        self.ask("calibrate")
        assert self.show(picture, step_s=0.8, count=4)["isCalibrated"]

    def upload(self, content):
        self.ask("expect_upload", name="", size=len(content), isVideo=False)
        self.request("PUT", "upload", content)

    def drop(self, name, content):
        self.upload(content)
        return self.ask("open_video", name=name)

    def level(self, reply, name):
        return reply["frames"][0]["face"]["values"][self._bar_names.index(name)]


@contextmanager
def connected(url):
    host = urlsplit(url).netloc
    with connect(f"ws://{host}/tab", proxy=None, max_size=None, max_queue=None) as socket:
        yield Client(socket, host)


def encode(image, suffix=".jpg"):
    return cv2.imencode(suffix, image)[1].tobytes()
