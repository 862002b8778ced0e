"""A request in JSON. It is read only once its caller is known, as reading it is slow."""

import asyncio
import json

from google.protobuf.json_format import Parse, ParseError
from google.protobuf.message import Message

from scurry_service.api.methods import Method
from scurry_service.refusal import invalid

_MAX_VALUES = 100_000
_MAX_BYTES_ON_THE_LOOP = 16_384


class JsonRequest(bytes):
    async def parse(self, method: Method) -> Message:
        if len(self) > _MAX_BYTES_ON_THE_LOOP:
            return await asyncio.to_thread(self._parse, method)
        return self._parse(method)

    def _parse(self, method: Method) -> Message:
        if self.count(b",") >= _MAX_VALUES:
            raise invalid([("request", f"must have at most {_MAX_VALUES:,} values, as JSON")])
        try:
            text = self.decode(json.detect_encoding(self)).strip() or "{}"
            if not text.startswith("{"):
                raise ParseError("it must be an object, in braces")
            return Parse(text, method.request_type())
        except (ParseError, UnicodeError) as error:
            fault = " ".join(str(error)[:600].split())
            raise invalid([("request", f"must be a {method.name}Request: {fault}")]) from None
