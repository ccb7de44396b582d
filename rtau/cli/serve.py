"""`rtau serve`"""

from contextlib import suppress
from typing import Any

import click

from rtau.cli import options


@click.command("serve")
@options.port
@options.host
@click.option("--open", "launch", is_flag=True, help="Open the page in your browser.")
@options.config()
@options.model
@options.smooth
@options.fov
@options.include
@options.sides
@options.pointer_gain
@options.trigger
def command(port: int, host: str, launch: bool, **settings: Any) -> None:
    """Show the dashboard in a browser, for its camera or a dropped video."""
    from rtau.estimator.settings import Settings
    from rtau.server.dashboard import Dashboard

    dashboard = Dashboard(Settings.of(**settings), host, port)
    with suppress(KeyboardInterrupt):
        click.echo(f"The dashboard is at {dashboard.url} (Ctrl-C stops it)")
        if launch:
            click.launch(dashboard.url)
        dashboard.run()
