"""The protos are the API's reference, and the SDK keeps up with them."""

import re
from pathlib import Path

import pytest

import scurry
from scurry import v1

PROTOS = sorted((Path(__file__).parents[1] / "protos/scurry/v1").glob("*.proto"))
DECLARATION = re.compile(r"\s*((service|rpc|message|enum|oneof) |[^/]* = \d+;)")
REASONS = [name.removeprefix("ERROR_REASON_") for name, value in v1.ErrorReason.items() if value]


@pytest.mark.parametrize("proto", PROTOS, ids=lambda path: path.name)
def test_every_declaration_has_a_comment(proto):
    lines = proto.read_text().splitlines()
    declared = [number for number, line in enumerate(lines) if DECLARATION.match(line)]
    assert declared
    assert [lines[number] for number in declared if "//" not in lines[number - 1]] == []


@pytest.mark.parametrize("proto", PROTOS, ids=lambda path: path.name)
def test_every_message_and_enum_is_exported_by_v1(proto):
    names = re.findall(r"^(?:message|enum) (\w+)", proto.read_text(), re.MULTILINE)
    assert set(names) <= set(dir(v1))


@pytest.mark.parametrize("reason", REASONS)
def test_every_error_reason_has_an_exception(reason):
    name = reason.title().replace("_", "")
    assert name in scurry.__all__
    assert issubclass(getattr(scurry, name), scurry.ScurryError)
