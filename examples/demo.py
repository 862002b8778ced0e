"""Play one game of each kind on a private server, and narrate them. Run it with `make demo`."""

import random

import scurry

UNTOLD = {"turn_started", "option_chosen"}  # The events around them say enough.


def play(client: scurry.Client, kind: str) -> None:
    game = client.create_game(kind, ["Ada", "Bob"])
    print(game, end="\n\n")
    while not game.finished:
        events = list(game.roll().events)
        while game.options:
            eager = [option for option in game.options if option.id != "pass"]
            events += game.resolve(random.choice(eager or game.options)).events
        print(*(event.text for event in events if event.WhichOneof("kind") not in UNTOLD))
    print(f"\n{game}\n")


if __name__ == "__main__":
    with scurry.local_server() as client:
        print(f"A private server is listening on {client.target}.\n")
        play(client, "mouse-trap")
        play(client, "viva-topo")
