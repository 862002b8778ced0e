"""Starts gRPC with its fork handlers off, in the test process alone.

They restart gRPC's threads in a forked child, which can then crash before it runs its program.
"""

import os
from importlib import import_module
from unittest import mock

with mock.patch.dict(os.environ, GRPC_ENABLE_FORK_SUPPORT="0"):
    import_module("grpc").insecure_channel("127.0.0.1:1").close()  # Reads the setting; never dials.
