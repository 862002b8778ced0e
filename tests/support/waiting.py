"""Waits on conditions, never on the clock."""

import asyncio
import random
import socket
import time


def wait_until(condition, timeout=30, what=None):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or condition}"
        time.sleep(0.02)
    return result


async def eventually(condition, timeout=30):
    """As wait_until, for an async condition."""
    async with asyncio.timeout(timeout):
        while True:
            if result := await condition():
                return result
            await asyncio.sleep(0.02)


def free_port():
    """Below the ports that outgoing connections take, so that it is still free after a restart."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port
