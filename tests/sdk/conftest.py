"""Every test that takes `connect` or `client` runs on each kind of client."""

import asyncio
import inspect
import threading
from contextlib import ExitStack

import pytest

import scurry


class Awaited:
    """An asyncio object that a blocking test can use: its calls run on a loop in another thread."""

    def __init__(self, subject, loop):
        self.subject, self.loop = subject, loop

    def __getattr__(self, name):
        value = getattr(self.subject, name)
        return Awaited(value, self.loop) if inspect.ismethod(value) else value

    def __str__(self):
        return str(self.subject)

    def __call__(self, *args, **kwargs):
        args = [arg.subject if isinstance(arg, Awaited) else arg for arg in args]
        return self._adapt(self.subject(*args, **kwargs))

    def _adapt(self, result):
        if inspect.iscoroutine(result):
            return self._adapt(self._run(result))
        if inspect.isasyncgen(result):
            return self._iterate(result)
        if isinstance(result, scurry.AsyncGame | scurry.AsyncBatch | scurry.Pending):
            return Awaited(result, self.loop)
        return result

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result()

    def _iterate(self, items):
        async def step():  # The loop cleans up only after generators that began on its thread.
            return await anext(items, None)

        # No aclose(): an abandoned generator has to clean up as it would after a user's `break`.
        while (item := self._run(step())) is not None:
            yield item


@pytest.fixture(scope="session")
def background_loop():
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    yield loop
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture(params=["blocking", "asyncio", "blocking-multiplex", "asyncio-multiplex"])
def connect(request, background_loop):
    def connect(target, **options):
        options.setdefault("multiplex", "multiplex" in request.param)
        if "asyncio" in request.param:
            client = Awaited(scurry.AsyncClient(target, **options), background_loop)
        else:
            client = scurry.Client(target, **options)
        stack.callback(client.close)
        return client

    with ExitStack() as stack:
        yield connect


@pytest.fixture
def target(memory_server):
    return memory_server.target


@pytest.fixture
def client(connect, target):
    return connect(target)
