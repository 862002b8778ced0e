// The first screen: choose a game and its players, or go back to a game.

import { icon, logo, mouse } from "./art.js";
import { button, field, form, html, list, notify, replace, select } from "./dom.js";
import { GAMES } from "./games/index.js";
import { createGame, listBoards, unlockBoards } from "./owner.js";
import { addressOf, allPasses } from "./passes.js";
import { forGood } from "./storage.js";

const WHO = {
  here: "Plays here",
  invited: "Invite by link",
  BOT_RANDOM: "Silly bot",
  BOT_GREEDY: "Clever bot",
  BOT_EXPERT: "Expert bot",
};
const NAMES = ["Pip", "Nibbles", "Crumb", "Squeak"];
const TIMERS = { "": "No limit", "15s": "15 seconds", "30s": "30 seconds", "120s": "2 minutes" };
const BOT_DELAYS = { "2.500s": "Relaxed", "1s": "Brisk", "0s": "Instant" };
const FIRST_CHOICES = {
  kind: GAMES[0].kind,
  seats: [{ who: "here" }, { who: "BOT_GREEDY" }],
  turnTimeout: "",
  botDelay: "2.500s",
  allowHints: true,
};

export function showLobby(screen) {
  const choices = { ...structuredClone(FIRST_CHOICES), ...forGood.get("choices") };
  const seats = html("div", { class: "seats" });
  const boardChoice = html("div", { class: "board-choice" });
  let boards = [];

  function offerBoards(offered) {
    boards = offered;
    const game = GAMES.find(({ kind }) => kind === choices.kind);
    const ids = boards.filter((board) => board[game.field]).map(({ id }) => id);
    const names = Object.fromEntries(ids.map((id) => [id, id]));
    const chosen = ids.includes(choices.boardId) ? choices.boardId : game.defaultBoard;
    choices.boardId = chosen;
    replace(boardChoice, ids.length > 1 && field("Board", select(names, chosen, bind("boardId"))));
  }

  function offerKey(error) {
    if (error.reason !== "BAD_CREDENTIALS") return notify(error);
    const unlock = button("Enter the API key", () => unlockBoards().then(offerBoards, notify));
    replace(boardChoice, html("div", { class: "field" }, html("span", {}, "Board"), unlock));
  }

  function bind(name) {
    return {
      onchange: ({ target }) =>
        (choices[name] = target.type === "checkbox" ? target.checked : target.value),
    };
  }

  function showSeats(focused) {
    const add = () => showSeats(choices.seats.push({ who: "BOT_GREEDY" }) - 1);
    const remove = (index) => {
      choices.seats.splice(index, 1);
      showSeats(index - 1);
    };
    replace(
      seats,
      choices.seats.map((seat, index) => seatCard(seat, index, index > 1 && (() => remove(index)))),
      choices.seats.length < NAMES.length && button("+ Add a player", add, { class: "add-seat" }),
    );
    seats.querySelectorAll("select")[focused]?.focus();
  }

  async function start() {
    forGood.set("choices", choices);
    offerBoards(await unlockBoards());
    await createGame(requestFor(choices));
  }

  function chooseGame({ kind }) {
    choices.kind = kind;
    if (boards.length) offerBoards(boards);
  }

  const hints = html("input", {
    type: "checkbox",
    checked: choices.allowHints,
    ...bind("allowHints"),
  });
  const cards = GAMES.map((game) => gameCard(game, game.kind === choices.kind, chooseGame));
  replace(
    screen,
    form(
      start,
      { class: "lobby" },
      html("h1", {}, logo()),
      step("Pick a game", html("div", { class: "games" }, cards)),
      step("Who is playing?", seats),
      html(
        "div",
        { class: "settings" },
        boardChoice,
        field("Time for a turn", select(TIMERS, choices.turnTimeout, bind("turnTimeout"))),
        field("Bots' pace", select(BOT_DELAYS, choices.botDelay, bind("botDelay"))),
        html("label", { class: "check" }, hints, "Allow hints"),
        html("button", { type: "submit", class: "primary big" }, "Let's play!"),
      ),
      recentGames(),
    ),
  );
  showSeats();
  listBoards().then(offerBoards, offerKey);
}

const step = (title, content) => html("fieldset", {}, html("legend", {}, title), content);

function gameCard(game, checked, choose) {
  return html(
    "label",
    { class: "game-card" },
    html("span", { class: `cover ${game.field}` }, game.cover()),
    html("input", { type: "radio", name: "game", checked, onchange: () => choose(game) }),
    html("strong", {}, game.title),
    html("span", { class: "blurb" }, game.blurb),
  );
}

function seatCard(seat, index, remove) {
  const player = `Player ${index + 1}`;
  const name = html("input", {
    "aria-label": `${player}'s name`,
    value: seat.name,
    placeholder: NAMES[index],
    maxlength: 64,
    disabled: seat.who === "invited",
    oninput: () => (seat.name = name.value),
  });
  function onchange({ target }) {
    seat.who = target.value;
    name.disabled = seat.who === "invited";
  }
  return html(
    "div",
    { class: "seat" },
    icon(mouse(index)),
    select(WHO, seat.who, { "aria-label": `${player} is`, onchange }),
    name,
    remove && button("×", remove, { class: "remove", "aria-label": `Remove ${player}` }),
  );
}

function requestFor({ kind, boardId, seats, turnTimeout, botDelay, allowHints }) {
  const players = seats.map(({ who, name }, index) => {
    if (who === "invited") return { open: true };
    return { name: name?.trim() || NAMES[index], bot: who === "here" ? undefined : who };
  });
  const settings = { turnTimeout: turnTimeout || undefined, botDelay, allowHints };
  return { kind, boardId, players, settings };
}

function recentGames() {
  const rows = allPasses()
    .filter(({ summary }) => summary)
    .slice(0, 6)
    .map((pass) => {
      const { title, names, finished } = pass.summary;
      const link = html("a", { href: addressOf(pass) }, finished ? "Look back" : "Carry on");
      return html("li", {}, html("strong", {}, title), html("span", {}, list(names)), link);
    });
  return rows.length > 0 && step("Your games", html("ul", { class: "recent" }, rows));
}
