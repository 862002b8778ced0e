"""Many calls in one round trip."""

import pytest

import scurry


def create_games(client, count):
    batch = client.batch()
    created = [batch.add(client.create_game, "viva-topo", ["Ada", "Bob"]) for _ in range(count)]
    batch.run()
    return [pending.result() for pending in created]


def test_a_batch_returns_what_the_single_calls_would_and_keeps_handles_current(client):
    games = create_games(client, 3)
    batch = client.batch()
    rolls = [batch.add(game.roll) for game in games]
    with pytest.raises(scurry.ScurryError, match="until its batch has run"):
        rolls[0].result()
    batch.run()
    assert [roll.result().die for roll in rolls] == [game.die for game in games]
    assert [client.get_game(game.id).version for game in games] == [2, 2, 2]


def test_one_games_calls_run_in_order(client):
    game = client.create_game("viva-topo", ["Ada", "Bob"], dice="caller")
    batch = client.batch()
    batch.add(game.roll, 2)
    batch.add(game.resolve, "move:0:2")
    batch.add(game.roll, 3)
    last = batch.add(client.get_game, game.id)
    batch.add(game.delete)
    batch.run()
    assert (last.result().version, last.result().die.pips) == (4, 3)


def test_a_refusal_stops_no_other_call_and_is_not_lost(client):
    bad, good = create_games(client, 2)
    batch = client.batch()
    batch.add(bad.resolve)
    batch.add(good.roll)
    with pytest.raises(scurry.WrongPhase):
        batch.run()
    assert good.version == 2

    refused = batch.add(bad.resolve)
    batch.run(check=False)
    assert isinstance(refused.error, scurry.WrongPhase)


def test_a_batch_may_be_larger_than_one_request_or_one_answer(target):
    labels = {f"{key:063}": "x" * 255 for key in range(16)}  # 5 kB in each request and answer.
    with scurry.Client(target) as client:
        batch = client.batch()
        for _ in range(1100):
            last = batch.add(client.create_game, "viva-topo", ["Ada", "Bob"], labels=labels)
        batch.run()
        assert last.result().state.labels == labels


def test_a_batch_does_not_lend_its_credential_to_a_token_holder(client):
    (game,) = create_games(client, 1)
    spectator = client.get_game(game.id, token=game.tokens.spectator)
    with pytest.raises(scurry.InvalidRequest, match="credential"):
        client.batch().add(spectator.roll)


def test_a_call_that_no_batch_can_carry_gets_the_valid_choices(client):
    (game,) = create_games(client, 1)
    with pytest.raises(scurry.InvalidRequest, match="roll, resolve"):
        client.batch().add(game.resign, 0)
