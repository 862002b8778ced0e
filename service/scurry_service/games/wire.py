"""Puts serialized messages together. Protobuf merges messages that are laid end to end.

Giving a message to another's constructor would serialize and parse it all over again.
"""

_BYTE = [bytes([value]) for value in range(256)]


def embed(field_number: int, payload: bytes) -> bytes:
    """A string or a message, as one field (numbered below 16) of another message."""
    head, size = _BYTE[field_number << 3 | 2], len(payload)
    while size > 127:
        head += _BYTE[size & 127 | 128]
        size >>= 7
    return head + _BYTE[size] + payload
