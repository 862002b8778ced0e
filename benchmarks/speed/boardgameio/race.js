// A dice race about as long as Scurry's games: roll, then choose which of two runners moves.
const GOAL = 60;

module.exports = {
  name: "race",
  disableUndo: true,
  setup: () => ({ die: 0, runners: [[0, 0], [0, 0]] }),
  moves: {
    roll: {
      client: false,
      move: ({ G, random }) => {
        G.die = random.D6();
      },
    },
    run: {
      client: false,
      move: ({ G, playerID, events }, runner) => {
        G.runners[playerID][runner] += G.die;
        G.die = 0;
        events.endTurn();
      },
    },
  },
  endIf: ({ G }) => G.runners.some(([first, second]) => first + second >= GOAL),
};
