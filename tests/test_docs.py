"""The docs' examples run, and their links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.programs import ROOT, program
from tests.support.servers import environment

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def calls(page):
    return [block for block in blocks(page, "sh") if block.startswith(("grpcurl ", "curl "))]


def pages_with(examples):
    return pytest.mark.parametrize(
        "page", list(filter(examples, PAGES)), ids=lambda page: page.name
    )


def run(command, folder, env):
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pages_with(lambda page: blocks(page, "python"))
def test_python_examples(memory_server, tmp_path, page):
    """One page's blocks run in order, as one program. A fragment is fenced as `py`."""
    script = tmp_path / "example.py"
    script.write_text("\n".join(blocks(page, "python")))
    run([sys.executable, script], tmp_path, environment(target=memory_server.target))


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_grpcurl_and_curl_examples(serve, tmp_path, page):
    server = serve(http=True)
    script = "\n".join(calls(ROOT / page)).replace("localhost:50051", server.target)
    script = script.replace("localhost:8080", server.settings["http_address"])
    folders = [str(Path(program(name)).parent) for name in ("grpcurl", "curl")]
    env = os.environ | {"PATH": os.pathsep.join([*folders, os.environ["PATH"]])}
    run(["sh", "-e", "-c", script], tmp_path, env)
    codes = [call["code"] for call in server.logs("call")]
    assert codes == ["OK"] * script.count("scurry.v1.")


@pages_with(bool)
def test_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
