"""The rules' options and events as protobuf messages, without their texts."""

from functools import lru_cache
from typing import Any, assert_never

from scurry import v1
from scurry_service.rules import events


def option_message(option: events.Option) -> v1.Option:
    details = {
        name: value
        for name in ("target_seat", "from_space", "to_space", "house")
        if (value := getattr(option, name)) >= 0
    }
    kind = v1.OptionKind.Value(f"OPTION_KIND_{option.kind.upper()}")
    return v1.Option(id=option.id, kind=kind, **details)


def end_reason(reason: str) -> v1.EndReason.ValueType:
    return v1.EndReason.Value(f"END_REASON_{reason.upper()}")


# The same few thousand events make up nearly every game.
@lru_cache(maxsize=16_384, typed=True)
def encode_event(event: events.Event) -> bytes:
    return v1.Event(seat=getattr(event, "seat", None), **_kind(event)).SerializeToString()


def _kind(event: events.Event) -> dict[str, Any]:
    fields = event._asdict()
    fields.pop("seat", None)
    match event:
        case events.TurnStarted():
            return {"turn_started": fields}
        case events.DieRolled(pips=pips, cat=cat, roll_off=roll_off, draw=draw):
            die = v1.Die(pips=pips, cat=cat)
            return {"die_rolled": v1.DieRolled(die=die, roll_off=roll_off, draw=draw)}
        case events.OptionChosen(option=option):
            return {"option_chosen": v1.OptionChosen(option=option_message(option))}
        case events.MouseMoved(cause=cause, to_place=place):
            names = {"cause": f"CAUSE_{cause.upper()}", "to_place": f"PLACE_{place.upper()}"}
            return {"mouse_moved": fields | names}
        case events.CheeseMoved(source=source, destination=destination):
            ends = {"source": _holder(source), "destination": _holder(destination)}
            return {"cheese_moved": fields | ends}
        case events.TrapLaunched():
            return {"trap_launched": fields}
        case events.CatMoved():
            return {"cat_moved": fields}
        case events.PlayerResigned():
            return {"player_resigned": v1.PlayerResigned()}
        case events.GameFinished(reason=reason):
            return {"game_finished": fields | {"reason": end_reason(reason)}}
    assert_never(event)


def _holder(holder: events.Holder) -> dict[str, int]:
    return {holder.kind: holder.number if holder.kind in ("seat", "house") else True}
