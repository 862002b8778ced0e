import subprocess
import sys

# The race cannot be forced from outside, so this logs what gRPC logs when it is lost.
PROGRAM = """
import logging
from grpc._cython.cygrpc import ExecuteBatchError
from scurry_service.telemetry import logs

logs.configure("info", "json")
for error in (ExecuteBatchError("the client has gone"), RuntimeError("a real bug")):
    logging.getLogger("grpc._cython.cygrpc").error("raised in core", exc_info=error)
"""


def test_a_client_that_leaves_as_its_answer_is_sent_is_no_error():
    log = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True).stderr
    assert "a real bug" in log
    assert "the client has gone" not in log
