"""The dashboard's server. This module can be imported without the `serve` extra."""

from rtau.estimator.settings import Settings
from rtau.server.page_server import PageServer


class Dashboard:
    """The server of `rtau serve`. Each tab starts with `settings`; the rest is as for `PageServer`."""

    def __init__(self, settings: Settings, host: str, port: int) -> None:
        self._server = PageServer("rtau serve", host, port)
        from rtau.server.app import make_app

        self._app = make_app(settings, self._server.host, self._server.token)
        self.url = self._server.url

    def run(self) -> None:
        """Serve until `stop`, Ctrl-C or SIGTERM. Every tab's files are deleted before it returns."""
        self._server.run(self._app)

    def stop(self) -> None:
        """Make `run` return. Any thread may call this."""
        self._server.stop()
