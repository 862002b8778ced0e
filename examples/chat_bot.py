"""A bot for a chat service: each message gets one reply, and the bot itself remembers nothing.

Try it at the keyboard, with a server running: python examples/chat_bot.py
"""

import sys
import uuid

import scurry
from scurry import v1

HELP = 'Say "new viva-topo" or "new mouse-trap", then "roll", or an option\'s id.'


def reply(client: scurry.Client, user: str, message_id: str, text: str) -> str:
    """Chat services deliver a message again when in doubt. As a request id, it counts once."""
    try:
        match text.lower().split():
            case ["new", kind]:
                players = [v1.Player(name=user, user_id=user), scurry.bot("greedy", "Robot")]
                game = client.create_game(kind, players, request_id=message_id)
                return narrate(game, after_version=0)
            case [word] if latest := next(client.list_games(user_id=user), None):
                game = client.get_game(latest.id)
                # With an etag, the second delivery would not be the same request as the first.
                once = {"request_id": message_id, "check_etag": False, "auto_resolve": True}
                move = game.roll(**once) if word == "roll" else game.resolve(word, **once)
                return narrate(game, after_version=move.events[0].version - 1)
    except scurry.ScurryError as error:
        return f"Sorry: {error}"
    return HELP


def narrate(game: scurry.Game, after_version: int) -> str:
    game.wait_for_turn(timeout=30)
    lines = [event.text for event in game.events(after_version)]
    lines += [f"  {option.id}: {option.text}" for option in game.options]
    return "\n".join([*lines, '  Say "roll".'] if game.phase == "roll" else lines)


if __name__ == "__main__":
    with scurry.Client() as client:
        print(HELP)
        for line in sys.stdin:
            print(reply(client, "Ada", uuid.uuid4().hex, line), flush=True)
