"""The `scurry` command."""

import sys
from importlib.util import find_spec


def main() -> None:
    if not all(map(find_spec, ("click", "redis", "structlog", "grpc_health"))):
        sys.exit('The scurry command needs the server extra: install it as "scurry[server]".')
    from scurry_service.cli.main import cli

    cli(prog_name="scurry")


if __name__ == "__main__":
    main()
