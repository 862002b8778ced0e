"""Write a method once, and get it on both the blocking and the asyncio class.

Everything in the SDK that waits is a coroutine. Under the blocking transport none of them ever
suspends, since its calls and sleeps block, so one step runs it to its end with no event loop.
"""

from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Generator
from functools import update_wrapper
from inspect import Signature, signature
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

P = ParamSpec("P")
T = TypeVar("T")


class Blocking:
    """Marks the twin whose methods block."""


class Awaiting:
    """Marks the twin whose methods are awaited."""


def finish(awaitable: Awaitable[T]) -> T:
    """Run something that never suspends."""
    try:
        next(awaitable.__await__())
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
    raise AssertionError("A blocking client awaited an event loop.")


def iterate(items: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    """Iterate over something that never suspends."""
    try:
        while True:
            yield finish(anext(items))
    except StopAsyncIteration:
        return
    finally:
        finish(items.aclose())


def _named_after(method: Callable[..., Any], wrapper: Any) -> Any:
    # help() is to show the method's parameters, but not the return type that users never see.
    wrapper.__signature__ = signature(method).replace(return_annotation=Signature.empty)
    return update_wrapper(wrapper, method)


class _Twins:
    def __init__(self, method: Callable[..., Any], blocking: Any, awaiting: Any) -> None:
        self._blocking = _named_after(method, blocking)
        self._awaiting = _named_after(method, awaiting)

    def _bind(self, twin: object, owner: type) -> Any:
        function = self._blocking if issubclass(owner, Blocking) else self._awaiting
        return function if twin is None else MethodType(function, twin)


class operation(_Twins, Generic[P, T]):  # noqa: N801
    """A method that returns its result on the blocking twin, and a coroutine on the other."""

    def __init__(self, method: Callable[Concatenate[Any, P], Awaitable[T]]) -> None:
        def blocking(*args: Any, **kwargs: Any) -> T:
            return finish(method(*args, **kwargs))

        async def awaiting(*args: Any, **kwargs: Any) -> T:
            return await method(*args, **kwargs)

        super().__init__(method, blocking, awaiting)

    @overload
    def __get__(self, twin: Blocking, owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, twin: Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    @overload
    def __get__(self, twin: None, owner: type) -> Callable[..., Any]: ...
    def __get__(self, twin: object, owner: type) -> Any:
        return self._bind(twin, owner)


class iteration(_Twins, Generic[P, T]):  # noqa: N801
    """A method that is used with `for` on the blocking twin, and `async for` on the other."""

    def __init__(self, method: Callable[Concatenate[Any, P], AsyncGenerator[T, None]]) -> None:
        def blocking(*args: Any, **kwargs: Any) -> Generator[T, None, None]:
            return iterate(method(*args, **kwargs))

        super().__init__(method, blocking, lambda *args, **kwargs: method(*args, **kwargs))

    @overload
    def __get__(self, twin: Blocking, owner: type) -> Callable[P, Generator[T, None, None]]: ...
    @overload
    def __get__(self, twin: Awaiting, owner: type) -> Callable[P, AsyncGenerator[T, None]]: ...
    @overload
    def __get__(self, twin: None, owner: type) -> Callable[..., Any]: ...
    def __get__(self, twin: object, owner: type) -> Any:
        return self._bind(twin, owner)
