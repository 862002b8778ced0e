// Plays as players.py does. Each line of input is an order, and gets a line of JSON.
const { createInterface } = require("node:readline");
const { setTimeout: sleep } = require("node:timers/promises");
const { Client } = require("boardgame.io/client");
const { SocketIO } = require("boardgame.io/multiplayer");
const game = require("./race");

const [port, tables, moves] = process.argv.slice(2).map(Number);
const now = () => performance.now() / 1000;
const playing = [];
const spares = [];
const finished = [];
let matches = 0;

function seen(client, stateID) {
  return new Promise((resolve) => {
    client.check = () => client.getState()?._stateID >= stateID && resolve();
    client.check();
  });
}

async function newMatch() {
  const matchID = `match-${matches++}`;
  const pair = [];
  for (const playerID of ["0", "1"]) {
    const socketOpts = { forceNew: true, transports: ["websocket"] };
    const multiplayer = SocketIO({ server: `127.0.0.1:${port}`, socketOpts });
    const client = Client({ game, matchID, playerID, multiplayer, debug: false });
    client.subscribe(() => client.check?.());
    client.start();
    await seen(client, 0);
    pair.push(client);
  }
  return pair;
}

async function prepare() {
  for (const client of finished.splice(0).flat()) client.stop();
  while (spares.length + playing.length < 2 * tables + moves / 40) spares.push(await newMatch());
  while (playing.length < tables) playing.push(spares.pop());
  await sleep(200);
  return [];
}

async function move(table) {
  const pair = playing[table];
  const { G, ctx, _stateID } = pair[0].getState();
  const { roll, run } = pair[ctx.currentPlayer].moves;
  if (G.die) run(Math.round(Math.random()));
  else roll();
  await Promise.all(pair.map((client) => seen(client, _stateID + 1)));
  if (pair[0].getState().ctx.gameover) {
    finished.push(pair);
    playing[table] = spares.pop();
  }
}

async function play(rate) {
  const start = now();
  const latencies = [];
  const playTable = async (_, table) => {
    for (let number = 0; number < Math.floor(moves / tables); number++) {
      let due = rate ? start + (number * tables + table) / rate : now();
      if (due > now()) due = await sleep((due - now()) * 1000).then(now);
      await move(table);
      latencies.push(now() - due);
    }
  };
  await Promise.all(playing.map(playTable));
  return latencies;
}

(async () => {
  for await (const line of createInterface({ input: process.stdin })) {
    const order = JSON.parse(line);
    console.log(JSON.stringify(await (order.prepare ? prepare() : play(order.rate))));
  }
  process.exit();
})();
