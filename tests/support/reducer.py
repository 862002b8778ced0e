"""Rebuilds positions from events alone, as a frontend would. It knows no rule."""

from scurry import v1


def rebuild(events, position=None):
    """The position after these events. They start with `game_created`, unless one is given."""
    rebuilt = v1.Position()
    if position is not None:
        rebuilt.CopyFrom(position)
    for event in events:
        apply_event(rebuilt, event)
    return rebuilt


def apply_event(position, event):
    kind = event.WhichOneof("kind")
    if kind in ("game_created", "game_started", "command_undone"):
        position.CopyFrom(getattr(event, kind).position)
    elif position.HasField("mouse_trap"):
        _apply_to_mouse_trap(position.mouse_trap, kind, event)
    else:
        _apply_to_viva_topo(position.viva_topo, kind, event)


def _apply_to_mouse_trap(position, kind, event):
    if kind == "mouse_moved":
        mouse, move = position.mice[event.seat], event.mouse_moved
        assert mouse.space == move.from_space
        mouse.space, mouse.off_board = move.to_space, not move.HasField("to_space")
    elif kind == "cheese_moved":
        moved = event.cheese_moved
        for holder, change in ((moved.source, -moved.amount), (moved.destination, moved.amount)):
            if holder.stash:
                position.stash += change
            elif holder.start:
                position.start_bonus += change
            else:
                position.mice[holder.seat].wedges += change


def _apply_to_viva_topo(position, kind, event):
    if kind == "mouse_moved":
        move = event.mouse_moved
        mouse = position.families[event.seat].mice[move.mouse]
        assert mouse.space == move.from_space
        mouse.place, mouse.space, mouse.house = move.to_place, move.to_space, move.house
    elif kind == "cheese_moved":
        moved = event.cheese_moved
        position.families[moved.destination.seat].slices += moved.amount
        if moved.source.paradise:
            position.paradise_pieces -= 1
        else:
            position.house_pieces[moved.source.house - 1] -= 1
    elif kind == "cat_moved":
        assert position.cat_space == event.cat_moved.from_space
        position.cat_step, position.cat_space = event.cat_moved.cat_step, event.cat_moved.to_space
