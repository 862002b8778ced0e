import asyncio
import math
import time


class Alarm:
    """Wakes one sleeper at the earliest of the times that it is set for."""

    def __init__(self) -> None:
        self._rung = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._time = math.inf

    def set(self, seconds: float) -> None:
        when = time.monotonic() + seconds
        if seconds <= 0:
            self._rung.set()
        elif when < self._time:
            if self._timer:
                self._timer.cancel()
            self._time = when
            # uvloop rounds to the nearest millisecond, and waking early would spin.
            self._timer = asyncio.get_running_loop().call_later(seconds + 0.001, self._ring)

    async def wait(self) -> None:
        await self._rung.wait()
        self._rung.clear()

    def _ring(self) -> None:
        self._time = math.inf
        self._rung.set()
