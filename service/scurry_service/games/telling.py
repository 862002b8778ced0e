"""Puts back what stored events leave out to save room: version, time and text."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from google.protobuf.timestamp_pb2 import Timestamp

from scurry import v1
from scurry_service.rules import events as rules
from scurry_service.rules.messages import option_message
from scurry_service.rules.words import event_template, option_template
from scurry_service.store.base import SECOND


def timestamp(time: int) -> Timestamp:
    return Timestamp(seconds=time // SECOND, nanos=time % SECOND * 1000)


def set_time(field: Timestamp, time: int) -> None:
    """Several times quicker than Timestamp.FromMicroseconds."""
    field.seconds, field.nanos = time // SECOND, time % SECOND * 1000


def tell(
    encoded: Iterable[bytes], version: int, time: Timestamp, names: Sequence[str] | None
) -> list[v1.Event]:
    """One version's events, with no text if there are no names."""
    stamp = v1.Event(version=version, time=time).SerializeToString()
    events = []
    for data in encoded:
        event = v1.Event.FromString(data + stamp)  # Protobuf merges messages laid end to end.
        if names is not None:
            text, option_text = _templates(data)
            event.text = text.format(*names)
            if option_text:
                event.option_chosen.option.text = option_text.format(*names)
        events.append(event)
    return events


@lru_cache(maxsize=8192)
def offer(option: rules.Option, target_name: str) -> v1.Option:
    message = option_message(option)
    message.text = option_template(message).format(*[target_name] * (option.target_seat + 1))
    return message


@lru_cache(maxsize=16_384)
def _templates(encoded: bytes) -> tuple[str, str]:
    event = v1.Event.FromString(encoded)
    chosen = event.HasField("option_chosen")
    return event_template(event), option_template(event.option_chosen.option) if chosen else ""
