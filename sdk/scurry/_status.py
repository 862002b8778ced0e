"""Turn what gRPC reports into a ScurryError."""

import re
from typing import Any

from google.rpc.error_details_pb2 import BadRequest, ErrorInfo, RetryInfo
from google.rpc.status_pb2 import Status
from grpc import StatusCode

from scurry import errors

_CODES = {code.value[0]: code for code in StatusCode}
_NO_ANSWER = {StatusCode.UNAVAILABLE, StatusCode.DEADLINE_EXCEEDED, StatusCode.CANCELLED}
# gRPC reports some dead connections as UNKNOWN or INTERNAL, which only their text tells from a bug.
_CONNECTION_DIED = re.compile(
    "RST_STREAM|GOAWAY|Stream removed|Socket closed|Connection reset|Internal error from Core"
)
_WRONG_CERTIFICATE = re.compile("CERTIFICATE_VERIFY_FAILED|Hostname Verification|Peer name")


def from_rpc_error(failure: Any, target: str) -> errors.ScurryError:
    """The error for a failed call, blocking or not."""
    for key, value in failure.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            return from_status(Status.FromString(value))

    code, details = failure.code(), failure.details() or ""
    error: errors.ScurryError
    if _WRONG_CERTIFICATE.search(details):
        error = errors.ScurryError(f"The certificate of {target} is not trusted: {details}")
    elif code in _NO_ANSWER or _CONNECTION_DIED.search(details):
        error = errors.Unavailable(f"No answer from a Scurry server at {target}: {details}")
    elif code is not StatusCode.RESOURCE_EXHAUSTED:
        error = errors.ScurryError(f"{target} answered {code.name}: {details}")
    elif "larger than max" in details:
        error = errors.InvalidRequest(f"The request is too large: {details}")
    else:
        error = errors.Overloaded(f"{target} is too busy: {details}")
    error.code = code
    return error


def from_status(status: Status) -> errors.ScurryError:
    """The error for a refusal by the service."""
    info = ErrorInfo()
    bad_request = BadRequest()
    retry = RetryInfo()
    for detail in status.details:
        _ = detail.Unpack(info) or detail.Unpack(bad_request) or detail.Unpack(retry)

    code = _CODES.get(status.code, StatusCode.UNKNOWN)
    # A later server may give a reason that has no class here.
    fallback = errors.Unavailable if code is StatusCode.UNAVAILABLE else errors.ScurryError
    error = getattr(errors, info.reason.title().replace("_", ""), fallback)(status.message)
    error.code, error.reason, error.metadata = code, info.reason, dict(info.metadata)
    error.violations = [
        errors.Violation(each.field, each.description) for each in bad_request.field_violations
    ]
    if retry.HasField("retry_delay"):
        error.retry_after = retry.retry_delay.ToNanoseconds() / 1e9
    return error


def is_transient(error: errors.ScurryError) -> bool:
    """Whether the same call may succeed a little later."""
    transient = errors.Unavailable, errors.Contended, errors.Overloaded
    return isinstance(error, transient) or error.retry_after is not None
