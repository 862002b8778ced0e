"""Short ways to set up and play games over the bare API."""

from scurry import v1

MOUSE_TRAP, VIVA_TOPO = KINDS = v1.GAME_KIND_MOUSE_TRAP, v1.GAME_KIND_VIVA_TOPO
ADA, BOB, CY = ({"name": name} for name in ("Ada", "Bob", "Cy"))
OPEN = {"open": True}
GREEDY, RANDOM = {"bot": v1.BOT_GREEDY}, {"bot": v1.BOT_RANDOM}
CALLER_DICE = {"dice_mode": v1.DICE_MODE_CALLER}


def create(api, players=(ADA, BOB), **fields):
    """A game of Viva Topo, unless told otherwise."""
    if not {"kind", "board", "board_id"} & fields.keys():
        fields["kind"] = VIVA_TOPO
    return api.CreateGame(players=players, **fields)


def move(api, game, choose=lambda options: options[0], **fields):
    """Make the next move, whichever it is."""
    if game.phase == v1.PHASE_ROLL:
        return api.Roll(game_id=game.id, etag=game.etag, **fields)
    option = choose(game.options)
    return api.ResolveSpace(game_id=game.id, etag=game.etag, option_id=option.id, **fields)


def play_out(api, game, choose=lambda options: options[0]):
    """The responses to every move to the end."""
    responses = []
    while game.phase != v1.PHASE_FINISHED:
        responses.append(move(api, game, choose))
        game = responses[-1].game
    return responses


def all_events(api, game_id):
    events, token = [], ""
    while True:
        page = api.ListEvents(game_id=game_id, page_token=token, page_size=1000)
        events += page.events
        if not (token := page.next_page_token):
            return events


def kinds(events):
    return [event.WhichOneof("kind") for event in events]
