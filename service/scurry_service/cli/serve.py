"""`scurry serve`."""

import os
import signal
import threading
from dataclasses import fields

import click
import uvloop

from scurry_service import server
from scurry_service.refusal import StartupError
from scurry_service.settings import Settings, variable
from scurry_service.telemetry import logs


def _options() -> list[click.Parameter]:
    options: list[click.Parameter] = []
    for setting in fields(Settings):
        default = setting.metadata["default"]
        switch = setting.type is bool
        options.append(
            click.Option(
                ["--" + setting.name.replace("_", "-")],
                help=setting.metadata["about"]
                + (f" [{default}]" if default and not switch else ""),
                metavar=setting.name.rpartition("_")[2].upper(),
                is_flag=switch,
            )
        )
    return options


@click.command(params=_options())
@click.option("--exit-with-stdin", is_flag=True, hidden=True)
def serve(exit_with_stdin: bool, **flags: str | bool | None) -> None:
    """Run the game server.

    Each flag can also be set by a variable: --redis-url is SCURRY_REDIS_URL.
    """
    given = {name: str(flag) if flag else os.getenv(variable(name)) for name, flag in flags.items()}
    try:
        settings = Settings.parse(given)
        logs.configure(settings.log_level, settings.log_format)
        if exit_with_stdin:
            threading.Thread(target=_stop_when_stdin_closes, daemon=True).start()
        uvloop.run(server.serve(settings))
    except StartupError as error:
        raise click.ClickException(str(error)) from None


def _stop_when_stdin_closes() -> None:
    """A pipe closes however its other end dies, so a private server never outlives its parent."""
    while os.read(0, 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
