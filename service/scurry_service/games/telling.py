"""Puts back what stored events leave out to save room: version, time and text."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from google.protobuf.timestamp_pb2 import Timestamp

from scurry import v1
from scurry_service.games.wire import embed
from scurry_service.rules import events as rules
from scurry_service.rules.messages import option_message
from scurry_service.rules.words import event_template, option_template
from scurry_service.store.base import SECOND

_TIME, _TEXT = v1.Event.TIME_FIELD_NUMBER, v1.Event.TEXT_FIELD_NUMBER
_GAME, _EVENTS = v1.RollResponse.GAME_FIELD_NUMBER, v1.RollResponse.EVENTS_FIELD_NUMBER


def timestamp(time: int) -> Timestamp:
    message = Timestamp()
    set_time(message, time)
    return message


def set_time(field: Timestamp, time: int) -> None:
    """Several times quicker than Timestamp.FromMicroseconds."""
    field.seconds, field.nanos = time // SECOND, time % SECOND * 1000


def tell(
    encoded: Iterable[bytes], version: int, time: Timestamp, names: Sequence[str] | None
) -> list[bytes]:
    """One version's events, serialized. With no names they get no text."""
    stamp = v1.Event(version=version).SerializeToString() + embed(_TIME, time.SerializeToString())
    if names is None:
        return [data + stamp for data in encoded]
    events = []
    for data in encoded:
        text, option_text = _templates(data)
        if option_text:
            data += _option_text(option_text.format(*names))
        events.append(data + stamp + embed(_TEXT, text.format(*names).encode()))
    return events


def news_of(game: v1.Game, events: Iterable[bytes]) -> bytes:
    """A game and its events, serialized once: every command's response and every watcher's
    message starts with these two fields."""
    return b"".join([embed(_GAME, game.SerializeToString()), *[embed(_EVENTS, e) for e in events]])


@lru_cache(maxsize=8192)
def offer(option: rules.Option, target_name: str) -> v1.Option:
    message = option_message(option)
    message.text = option_template(message).format(*[target_name] * (option.target_seat + 1))
    return message


@lru_cache(maxsize=8192)
def _option_text(text: str) -> bytes:
    return v1.Event(option_chosen=v1.OptionChosen(option=v1.Option(text=text))).SerializeToString()


@lru_cache(maxsize=16_384)
def _templates(encoded: bytes) -> tuple[str, str]:
    event = v1.Event.FromString(encoded)
    chosen = event.HasField("option_chosen")
    return event_template(event), option_template(event.option_chosen.option) if chosen else ""
