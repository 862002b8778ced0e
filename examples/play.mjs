// Plays Viva Topo against a bot over HTTP, with nothing but Node.js 20 or later.
//
//   node examples/play.mjs [http://127.0.0.1:8080]
//
// Set SCURRY_TOKEN if the server has API keys.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

const server = process.argv[2] ?? "http://127.0.0.1:8080";

async function call(method, request, token = process.env.SCURRY_TOKEN) {
  const response = await fetch(new URL(`/scurry.v1.${method}`, server), {
    method: "POST",
    headers: {
      "content-type": "application/json",
      ...(token && { authorization: `Bearer ${token}` }),
    },
    body: JSON.stringify(request),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(`${method}: ${answer.message}`);
  return answer;
}

let { game, tokens } = await call("GameService/CreateGame", {
  kind: "GAME_KIND_VIVA_TOPO",
  players: [{ name: "Ada" }, { name: "Rex", bot: "BOT_GREEDY" }],
});
const gameId = game.id;
const adasToken = tokens.seats[0];

while (game.phase !== "PHASE_FINISHED") {
  if (game.currentSeat !== 0) {
    await sleep(20); // The bot moves by itself. WatchGame would tell us at once.
    ({ game } = await call("GameService/GetGame", { gameId }, adasToken));
    continue;
  }
  // The etag ties the move to the game that we saw, and the request id makes it safe to repeat.
  const move = { gameId, etag: game.etag, requestId: randomUUID() };
  ({ game } =
    game.phase === "PHASE_ROLL"
      ? await call("GameService/Roll", move, adasToken)
      : await call(
          "GameService/ResolveSpace",
          { ...move, optionId: game.options[0].id },
          adasToken,
        ));
}

// JSON leaves out a score of 0.
for (const { name, score = 0 } of game.players) console.log(`${name}: ${score}`);
console.log(`Won by ${game.winningSeats.map((seat) => game.players[seat].name).join(" and ")}`);
