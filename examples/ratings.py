"""Keep Elo ratings in SQLite by following ListResults. It can be stopped at any moment.

With a server running: python examples/ratings.py ratings.db [--once]
"""

import argparse
import sqlite3
import time
from itertools import permutations

import scurry
from scurry import v1

SCHEMA = """
CREATE TABLE IF NOT EXISTS ratings (user_id TEXT PRIMARY KEY, rating REAL);
CREATE TABLE IF NOT EXISTS counted (etag TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS place (id INTEGER PRIMARY KEY, cursor TEXT);
INSERT OR IGNORE INTO place VALUES (1, '');
"""


def catch_up(client: scurry.Client, db: sqlite3.Connection) -> None:
    while True:
        (cursor,) = db.execute("SELECT cursor FROM place").fetchone()
        page = client.list_results(cursor)
        with db:  # The ratings and the cursor are saved together, or not at all.
            for game in page.games:
                # A result comes at least once, and its etag tells a repeat.
                new = db.execute("INSERT OR IGNORE INTO counted VALUES (?)", [game.etag]).rowcount
                # A game with real dice can be undone and won again, so it is not rated.
                if new and game.dice_source.mode == v1.DICE_MODE_SERVER:
                    rate(db, game)
            db.execute("UPDATE place SET cursor = ?", [page.cursor])
        if not page.games:
            return


def rate(db: sqlite3.Connection, game: v1.Game) -> None:
    """Each pair of people with a user id counts as a match of two."""
    won = {
        p.user_id: seat in game.winning_seats for seat, p in enumerate(game.players) if p.user_id
    }
    db.executemany("INSERT OR IGNORE INTO ratings VALUES (?, 1500)", [[user] for user in won])
    query = "SELECT rating FROM ratings WHERE user_id = ?"
    before = {user: db.execute(query, [user]).fetchone()[0] for user in won}
    for user, rival in permutations(won, 2):
        score = (1 + won[user] - won[rival]) / 2
        expected = 1 / (1 + 10 ** ((before[rival] - before[user]) / 400))
        change = 32 * (score - expected) / (len(won) - 1)
        db.execute("UPDATE ratings SET rating = rating + ? WHERE user_id = ?", [change, user])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database")
    parser.add_argument("--once", action="store_true", help="catch up, print the table and stop")
    given = parser.parse_args()
    db = sqlite3.connect(given.database)
    db.executescript(SCHEMA)
    with scurry.Client() as client:
        catch_up(client, db)
        while not given.once:
            time.sleep(1)
            catch_up(client, db)
    for user, rating in db.execute("SELECT * FROM ratings ORDER BY rating DESC"):
        print(f"{rating:4.0f}  {user}")
