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
  const local = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  const label = local ? `${title} (works on this computer only)` : title;
  return html("div", { class: "beside" }, field(label, input), copy);
}

export function inviteField({ pass, hostTokens }) {
  const token = hostTokens?.invite ?? (pass.invited && pass.token);
  return token && linkField("Invite link", linkTo(pass.gameId, "invite", token));
}

/** Once every seat is taken, an invite is good only for watching. */
function watchField({ pass, hostTokens, seats }, waiting) {
  const link = (role, token) => linkField("Link to watch", linkTo(pass.gameId, role, token));
  if (hostTokens) return link("token", hostTokens.spectator);
  if (pass.invited) return !waiting && link("invite", pass.token);
  return seats.length === 0 && link("token", pass.token); // Never give a seat away.
}

export function showLinks(seating, waiting) {
  const fields = [waiting && inviteField(seating), watchField(seating, waiting)].filter(Boolean);
  const words = fields.length
    ? "Whoever has a link can use it, with no key."
    : "Ask whoever started this game for a link to watch it.";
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
