// The calls that need an API key, on a server that has keys.

import { call, command } from "./api.js";
import { dialog, field, form, html } from "./dom.js";
import { addressOf, newPass } from "./passes.js";
import { forThisTab } from "./storage.js";

export async function listBoards(key = forThisTab.get("key")) {
  return (await call("ListBoards", {}, key)).boards;
}

/** As listBoards, but asks for a key if the server wants one. */
export async function unlockBoards() {
  try {
    return await listBoards();
  } catch (error) {
    if (error.reason !== "BAD_CREDENTIALS") throw error;
    forThisTab.set("key", ""); // The server may have had keys once, and have none now.
    return askForKey();
  }
}

function askForKey() {
  return new Promise((resolve, reject) => {
    const input = html("input", {
      type: "password",
      autocomplete: "off",
      required: true,
      autofocus: true,
      pattern: " *[!-~]+ *",
    });
    const problem = html("p", { class: "problem", role: "alert" });
    async function tryKey() {
      const key = input.value.trim();
      try {
        resolve(await listBoards(key));
        forThisTab.set("key", key);
        box.close();
      } catch (error) {
        problem.textContent = `That did not work: ${error.message}.`;
      }
    }
    const box = dialog(
      "This server needs a key",
      html("p", {}, "Only whoever starts a game needs it. It is forgotten when this tab closes."),
      form(
        tryKey,
        { class: "stack" },
        field("API key", input),
        problem,
        html("button", { type: "submit", class: "primary" }, "Unlock"),
      ),
    );
    box.addEventListener("close", () => reject(new DOMException("", "AbortError")));
  });
}

export async function createGame(request) {
  const { game, tokens } = await command("CreateGame", request, forThisTab.get("key"));
  const seats = (tokens.seats ?? []).filter(Boolean);
  location.hash = addressOf(newPass({ gameId: game.id, token: tokens.host, seats }));
}
