"""Runs several serving processes on the same ports, as one server."""

import asyncio
import os
import signal
import sys
import tempfile
from asyncio.subprocess import PIPE, Process
from collections.abc import Mapping

import structlog
from prometheus_client import CollectorRegistry, multiprocess

from scurry_service.server import find_free, serve_metrics
from scurry_service.settings import Settings, variable

log = structlog.get_logger()


async def supervise(settings: Settings, variables: Mapping[str, str]) -> int:
    """Returns the exit code. A worker that dies is replaced, unless it cannot even start."""
    addresses = {
        name: find_free(address, variable(name))
        for name in ("grpc_address", "http_address")
        if (address := getattr(settings, name))
    }
    with tempfile.TemporaryDirectory(prefix="scurry-metrics-") as folder:
        if settings.metrics_address:
            registry = CollectorRegistry()
            multiprocess.MultiProcessCollector(registry, folder)  # type: ignore[no-untyped-call]
            addresses["metrics_address"] = serve_metrics(settings.metrics_address, registry)
        chosen = {variable(name): str(address) for name, address in addresses.items()}
        crew = _Crew({**os.environ, **variables, **chosen}, folder)
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, crew.stop)
        # One at a time, so that a bad setting is reported once.
        workers = [worker for _ in range(settings.workers) if (worker := await crew.start_one())]
        if not crew.stopping:
            log.info("serving", **{name: str(address) for name, address in addresses.items()})
        await asyncio.gather(*map(crew.keep_alive, workers))
    return int(crew.failed)


class _Crew:
    def __init__(self, environment: Mapping[str, str], metrics_folder: str) -> None:
        self._environment = {**environment, "PROMETHEUS_MULTIPROC_DIR": metrics_folder}
        self._metrics_folder = metrics_folder
        self._workers: set[Process] = set()
        self.stopping = self.failed = False

    def stop(self) -> None:
        """A worker drains when its input closes, as it also does if this process is killed."""
        self.stopping = True
        for worker in self._workers:
            assert worker.stdin
            worker.stdin.close()

    async def start_one(self) -> Process | None:
        if self.stopping:
            return None
        worker = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "scurry_service", "serve", "--as-worker"),
            env=self._environment,
            stdin=PIPE,
            stdout=PIPE,
            process_group=0,  # So that Ctrl-C reaches the supervisor alone.
        )
        self._workers.add(worker)
        assert worker.stdout
        if not await worker.stdout.readline():
            self.failed = True
        if self.failed or self.stopping:
            self.stop()
        return worker

    async def keep_alive(self, worker: Process | None) -> None:
        while worker:
            code = await worker.wait()
            self._workers.remove(worker)
            multiprocess.mark_process_dead(worker.pid, self._metrics_folder)  # type: ignore[no-untyped-call]
            if not self.stopping:
                log.error("a worker died; starting another", exit_code=code)
            worker = await self.start_one()
