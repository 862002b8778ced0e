// A pass is this browser's way into one game: its tokens, kept out of the address bar.
//
//   id       names it in the address, and means nothing in another browser
//   gameId
//   token    reads the game: the host's, or the one in the link that was opened
//   invited  the token is an invite
//   seats    the tokens of the seats that play here
//   summary  what the lobby says of the game

import { randomId } from "./api.js";
import { forGood } from "./storage.js";

const MOST_KEPT = 50;

export const allPasses = () => forGood.get("passes") ?? [];

export const findPass = (id) => allPasses().find((pass) => pass.id === id);

export const addressOf = (pass) => `#table=${pass.id}`;

function keepPass(pass) {
  const others = allPasses().filter(({ id }) => id !== pass.id);
  forGood.set("passes", [pass, ...others].slice(0, MOST_KEPT));
  return pass;
}

/** Changes only these fields, as another tab may have changed others. */
export function changePass(id, fields) {
  const pass = findPass(id);
  if (pass) keepPass({ ...pass, ...fields });
}

export const newPass = (fields) => keepPass({ id: randomId().slice(-8), seats: [], ...fields });

/** Browsers send nothing after the # to any server. `role` is "invite" or "token". */
export function linkTo(gameId, role, token) {
  return new URL(`#game=${gameId}&${role}=${token}`, location.href).href;
}

/** Opening a link again leads to the same pass, and so to the same seat. */
export function passFromLink(parameters) {
  const gameId = parameters.get("game");
  const token = parameters.get("invite") ?? parameters.get("token");
  if (!gameId || !/^[!-~]+$/.test(token ?? "")) return undefined;
  const known = allPasses().find((pass) => pass.gameId === gameId && pass.token === token);
  return known ?? newPass({ gameId, token, invited: parameters.has("invite") });
}
