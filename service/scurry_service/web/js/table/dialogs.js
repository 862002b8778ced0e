// The rules, the links to share, and giving up.

import { icon } from "../art.js";
import { button, dialog, field, html } from "../dom.js";
import { linkTo } from "../passes.js";

export function showRules(look, layout) {
  const items = look
    .rules(layout)
    .filter(Boolean)
    .map(([drawing, words]) => html("li", {}, icon(drawing), words));
  dialog(`How to play ${look.title}`, html("ul", { class: "rules", tabindex: 0 }, items));
}

function linkField(title, link) {
  const input = html("input", { readonly: true, value: link, onfocus: () => input.select() });
  const copy = button("Copy", async () => {
    input.select();
    // The clipboard's API is missing on plain HTTP beyond localhost.
    const copied = await navigator.clipboard?.writeText(link).then(
      () => true,
      () => false,
    );
    if (copied || document.execCommand("copy")) copy.textContent = "Copied";
  });
  return html("div", { class: "beside" }, field(title, input), copy);
}

export function inviteField({ pass, hostTokens }) {
  const token = hostTokens?.invite ?? (pass.invited && pass.token);
  return token && linkField("Invite link", linkTo(pass.gameId, "invite", token));
}

/** Once every seat is taken, an invite is good only for watching. */
function watchField({ pass, hostTokens, seats }) {
  if (hostTokens)
    return linkField("Link to watch", linkTo(pass.gameId, "token", hostTokens.spectator));
  const role = pass.invited ? "invite" : "token";
  const ownSeatOnly = !pass.invited && seats.length > 0;
  return !ownSeatOnly && linkField("Link to watch", linkTo(pass.gameId, role, pass.token));
}

export function showLinks(seating, waiting) {
  const fields = [
    waiting && inviteField(seating),
    (seating.hostTokens || !waiting || !seating.pass.invited) && watchField(seating),
  ].filter(Boolean);
  const local = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  const advice = local
    ? "This server's address works only on this computer, and so do its links."
    : "Whoever has a link can use it, with no key.";
  const words = fields.length ? advice : "Ask whoever started this game for a link to watch it.";
  dialog("Share this game", html("div", { class: "stack" }, fields, html("p", {}, words)));
}

export function confirmGivingUp(players, resign) {
  const choices = players.map(({ seat, name }) =>
    button(["Yes, ", html("bdi", {}, name), " gives up"], () => {
      box.close();
      resign(seat);
    }),
  );
  const warning = html("p", {}, "Your mice leave the board, and the others play on.");
  const box = dialog("Give up?", html("div", { class: "stack" }, warning, choices));
}
