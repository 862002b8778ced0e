"""The docs' grpcurl examples. They are here as grpcurl, like Helm, needs conda-forge."""

import os
from pathlib import Path

import pytest

from tests.support.programs import ROOT, program
from tests.test_docs import blocks, run


def calls(page):
    return [block for block in blocks(page, "sh") if block.startswith(("grpcurl ", "curl "))]


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_grpcurl_and_curl_examples(serve, tmp_path, page):
    server = serve(http=True)
    script = "\n".join(calls(ROOT / page)).replace("localhost:50051", server.target)
    script = script.replace("localhost:8080", server.settings["http_address"])
    folders = [str(Path(program(name)).parent) for name in ("grpcurl", "curl")]
    env = os.environ | {"PATH": os.pathsep.join([*folders, os.environ["PATH"]])}
    run(["sh", "-e", "-c", script], tmp_path, env)
    codes = [call["code"] for call in server.logs("call")]
    assert codes
    assert codes == ["OK"] * script.count("scurry.v1.")
