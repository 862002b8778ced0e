// Shows the screen that the address names.

import { icon, loadArt, logo, mouse } from "./art.js";
import { html, notify, replace, sentence } from "./dom.js";
import { showLobby } from "./lobby.js";
import { addressOf, changePass, findPass, passFromLink } from "./passes.js";
import { openTable } from "./table/table.js";

const screen = document.getElementById("screen");
const DEAD_ENDS = {
  GAME_NOT_FOUND: "This game is gone. It has expired or was deleted.",
  BAD_CREDENTIALS: "This link does not work any more. Ask for a new one.",
};
let visit = new AbortController();

async function route() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  document.title = "Scurry";
  for (const open of document.querySelectorAll("dialog")) open.close();

  const parameters = new URLSearchParams(location.hash.slice(1));
  if (!parameters.has("game") && !parameters.has("table")) return showLobby(screen);
  const pass = passFromLink(parameters) ?? findPass(parameters.get("table"));
  if (!pass) return showDeadEnd("This address does not work here. Ask for the game's Share link.");
  history.replaceState(null, "", addressOf(pass));
  replace(screen, html("p", { class: "dead-end" }, "Finding your game…"));
  try {
    await openTable(screen, pass, signal);
  } catch (error) {
    if (signal.aborted) return;
    visit.abort();
    if (error.reason in DEAD_ENDS) changePass(pass.id, { summary: undefined });
    showDeadEnd(DEAD_ENDS[error.reason] ?? `${sentence(error.message)}. Reload to try again.`);
    if (!error.code) throw error; // A bug belongs in the console.
  }
}

function showDeadEnd(message) {
  const home = html("a", { href: "#", class: "button primary" }, "Start a new game");
  const words = html("p", { role: "alert" }, message);
  replace(screen, html("div", { class: "dead-end" }, logo(), icon(mouse(1)), words, home));
}

await loadArt().catch(notify);
addEventListener("hashchange", route);
route();
