"""Valid boards for two to four players, unlike the default ones in every number.

They are small and crowded, so that rare rules come up often. A few run to the turn limit.
"""

from scurry import v1


def random_board(kind, rng):
    return {
        v1.GAME_KIND_MOUSE_TRAP: random_mouse_trap_board,
        v1.GAME_KIND_VIVA_TOPO: random_viva_topo_board,
    }[kind](rng)


def random_mouse_trap_board(rng):
    space = v1.MouseTrapBoard.Space
    kinds = ["PLAIN", "ADD_CHEESE", "ADD_CHEESE", "LOSE_CHEESE", "STEAL_CHEESE", "LAUNCH_TRAP"]
    spaces = [space(kind="SPACE_KIND_DANGER_ZONE"), space(kind="SPACE_KIND_ADD_CHEESE")]
    for tunnel in range(rng.randint(0, 3)):
        spaces += [space(kind="SPACE_KIND_TUNNEL", tunnel_color=f"color-{tunnel}")] * 2
    size = rng.choice([8, 9, 12, 20, 40])
    spaces += [space(kind=f"SPACE_KIND_{rng.choice(kinds)}") for _ in range(size - 1 - len(spaces))]
    rng.shuffle(spaces)
    to_win, bonus = rng.randint(1, 7), rng.randint(0, 3)
    starting = rng.randrange(min(to_win, 3))
    board = v1.MouseTrapBoard(
        spaces=[space(kind="SPACE_KIND_START"), *spaces],
        wedges_to_win=to_win,
        starting_wedges=starting,
        bonus_wedges=bonus,
        total_wedges=4 * starting + bonus + rng.randint(to_win, 3 * to_win),
        trap_success_percent=rng.choice([0, 35, 80, 100, 100]),
    )
    return v1.Board(id="random", mouse_trap=board)


def random_viva_topo_board(rng):
    def cheese():
        return {"slices": rng.randint(0, 9), "pieces": rng.randint(0, 4)}

    length = rng.choice([4, 6, 10, 17, 30])
    entrances = rng.sample(range(1, length + 1), rng.randint(0, min(length, 9)))
    houses = rng.randint(1, 5)
    route = [rng.randint(1, length)]
    for _ in range(rng.randrange(30)):
        route.append((route[-1] + rng.randrange(3)) % length + 1)
    board = v1.VivaTopoBoard(
        track_length=length,
        space_capacity=rng.randint(1, 4),
        houses=[
            {"entrances": entrances[house::houses], **cheese()}
            for house in range(min(houses, len(entrances)))
        ],
        paradise=cheese(),
        cat_route=route,
        setups=[
            {"players": players, "mice": rng.randint(1, 8), "cat_step": rng.randrange(len(route))}
            for players in (2, 3, 4)
        ],
        cat_face_move_required=rng.random() < 0.3,
        landing_on_cat_is_caught=rng.random() < 0.3,
    )
    return v1.Board(id="random", viva_topo=board)
