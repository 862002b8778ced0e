import sys

import pexpect
import pytest
from click.testing import CliRunner

import scurry
from scurry_service.cli.main import cli
from tests.support.servers import environment


@pytest.fixture
def client(memory_server):
    with scurry.Client(memory_server.target, token="") as client:
        yield client


@pytest.fixture
def run(memory_server, tmp_path):
    """A command in this process, with pipes for its input and output."""

    def invoke(*arguments, keys=None, **variables):
        env = {"SCURRY_TARGET": memory_server.target, "XDG_STATE_HOME": str(tmp_path)}
        env |= {"SCURRY_TOKEN": None, "FORCE_COLOR": None, "COLUMNS": "80"} | variables
        return CliRunner().invoke(cli, map(str, arguments), keys, env, catch_exceptions=False)

    return invoke


@pytest.fixture
def terminal(tmp_path):
    """A command in a process of its own, on a pseudo-terminal of 80 by 24."""
    children = []

    def spawn(*arguments, **settings):
        env = environment(**settings) | {"TERM": "xterm-256color", "XDG_STATE_HOME": str(tmp_path)}
        env = {k: v for k, v in env.items() if k not in ("NO_COLOR", "COLUMNS", "LINES")}
        command = ["-X", "utf8", "-m", "scurry_service", *arguments]
        children.append(pexpect.spawn(sys.executable, command, 60, env=env, encoding="utf-8"))
        children[-1].delaybeforesend = None
        return children[-1]

    yield spawn
    for child in children:
        child.close(force=True)
