"""How long people's moves take while experts think, positions are analyzed and simulations run."""

import asyncio
import time
from collections import Counter
from statistics import quantiles

import scurry
from scurry_service import rules

ROUNDS = 3
SECONDS = 5
PAUSE = 0.005  # Between one move and the next.
EXPERT_GAMES = 8

done = Counter()  # By the background work, to show that there was some.


async def experts(client) -> None:
    async def keep_playing() -> None:
        while True:
            game = await client.create_game("viva-topo", [scurry.bot("expert")] * 2, bot_delay=0)
            try:
                while not game.finished:
                    await asyncio.sleep(0.25)
                    before = game.version
                    await game.refresh()
                    done["expert moves"] += game.version - before
            finally:
                await game.delete()

    async with asyncio.TaskGroup() as games:
        for _ in range(EXPERT_GAMES):
            games.create_task(keep_playing())


async def analyses(client) -> None:
    game = await client.create_game("viva-topo", ["Ada", "Bob"])
    while True:
        await game.analyze()
        done["analyses"] += 1


async def simulation(client) -> None:
    before = done["simulated games"]

    def count(totals) -> None:
        done["simulated games"] = before + totals.games_played

    await client.simulate("viva-topo", games=10_000_000, progress=count)


LOADS = {
    "Nothing": [],
    f"{EXPERT_GAMES} games between experts": [experts],
    "A simulation": [simulation],
    "Both, and Analyze in a loop": [experts, simulation, analyses],
}


async def time_moves(client, load, seconds) -> list[float]:
    background = [asyncio.create_task(work(client)) for work in load]
    milliseconds, game, end = [], None, time.monotonic() + seconds
    while time.monotonic() < end:
        if game is None or game.finished:
            game = await client.create_game("viva-topo", ["Ada", "Bob"])
        await asyncio.sleep(PAUSE)
        start = time.perf_counter()
        await (game.resolve(game.options[0]) if game.options else game.roll())
        milliseconds.append(1000 * (time.perf_counter() - start))
    for task in background:
        if not task.cancel():
            task.result()  # It failed, and the figures would mean nothing.
    await asyncio.gather(*background, return_exceptions=True)
    await asyncio.sleep(0.5)  # The workers finish their slices.
    return milliseconds


async def main(target: str) -> None:
    times, work = {name: [] for name in LOADS}, {name: Counter() for name in LOADS}
    async with scurry.AsyncClient(target) as client:
        await time_moves(client, [experts, simulation], 3)  # Starts the workers.
        for _ in range(ROUNDS):
            for name, load in LOADS.items():
                done.clear()
                times[name] += await time_moves(client, load, SECONDS)
                work[name] += done
    print(f"Rules: {rules.build()}\n")
    print("| Meanwhile | p50, ms | p99, ms | p99 against idle | Work done each second |")
    print("|---" * 5 + "|")
    idle = quantiles(times["Nothing"], n=100)[98]
    for name in LOADS:
        p50, p99 = quantiles(times[name], n=100)[49::49]
        rates = ", ".join(f"{n / ROUNDS / SECONDS:,.0f} {what}" for what, n in work[name].items())
        print(f"| {name} | {p50:.1f} | {p99:.1f} | {p99 / idle:.1f} | {rates} |")


if __name__ == "__main__":
    with scurry.local_server() as private:
        asyncio.run(main(private.target))
