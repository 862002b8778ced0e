"""Games and log entries as the bytes that a store keeps."""

from zlib import crc32

from scurry_service.refusal import Refusal, game_unreadable
from scurry_service.rules import RULES_VERSION
from scurry_service.stored.v1 import LogEntry, StoredGame

# A release must read a new format before the next one writes it: both run in a rolling update.
FORMAT_VERSION = 1

_CHECKSUM_TAG = b"\x7d"  # Field 15, of four bytes.


def encode(message: StoredGame | LogEntry) -> bytes:
    body = message.SerializeToString()
    return body + _checksum(body)


def decode_game(data: bytes) -> StoredGame:
    stored = StoredGame.FromString(_verified(data))
    if stored.format_version > FORMAT_VERSION or stored.rules_version > RULES_VERSION:
        raise Refusal("NEWER_FORMAT", "a newer release stored this game; upgrade this server")
    return stored


def decode_entry(data: bytes) -> LogEntry:
    return LogEntry.FromString(_verified(data))


def _checksum(body: bytes) -> bytes:
    return _CHECKSUM_TAG + crc32(body).to_bytes(4, "little")


def _verified(data: bytes) -> bytes:
    body = data[:-5]
    if data[-5:] != _checksum(body):
        raise game_unreadable()
    return body
