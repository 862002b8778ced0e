// The options as things to tap on the board. The buttons say the same to a keyboard.

import { art, group, label } from "../art.js";
import { svg } from "../dom.js";
import { PARADISE, house, space } from "./places.js";

const TAG_RADIUS = 23;

export const letterOf = (index) => (index < 26 ? String.fromCharCode(65 + index) : `${index + 1}`);

/** The rings go under the mice, and the marks (letters and arrows) over them. */
export function highlights(game, places, mice, choose, bestId) {
  const targets = game.options.map((option) => places.get(placeOf(option, mice)));
  const rings = [];
  const marks = game.options.map((option, index) => {
    const target = targets[index];
    if (!target) return undefined;
    const sharing = targets.filter((other) => other === target).length;
    const earlier = targets.slice(0, index).filter((other) => other === target).length;
    const onclick = () => choose(option);
    // A ring that several options share chooses none; their letters do.
    if (!earlier) rings.push(ring(target, sharing === 1 && onclick));
    const runner =
      option.fromSpace !== undefined && mice.find(game.currentSeat, space(option.fromSpace));
    const tag =
      option.targetSeat === undefined
        ? { x: target.x + (earlier - (sharing - 1) / 2) * 2.3 * TAG_RADIUS, y: target.y - target.r }
        : beside(mice.find(option.targetSeat).spot, target);
    return svg(
      "g",
      { class: "highlight", "data-option": option.id },
      runner && arrow(runner.spot, target),
      group(
        { ...tag, class: "tag", onclick },
        svg("circle", { r: TAG_RADIUS }),
        label(letterOf(index), { size: 29, class: "light" }),
        option.id === bestId && art("bulb", { x: 34, y: -14, scale: 0.5 }),
      ),
    );
  });
  return { rings, marks };
}

function placeOf(option, mice) {
  if (option.targetSeat !== undefined) return mice.find(option.targetSeat).place;
  if (option.house) return house(option.house);
  if (option.kind === "OPTION_KIND_PARADISE") return PARADISE;
  return option.toSpace === undefined ? undefined : space(option.toSpace);
}

/** Next to a mouse, on the side away from any others on its place. */
function beside(spot, place) {
  const side = spot.x < place.x ? -1 : 1;
  return { x: spot.x + side * (42 * spot.scale + TAG_RADIUS * 0.7), y: spot.y - 4 };
}

function ring({ x, y, r }, onclick) {
  return group(
    { x, y, class: "ring", ...(onclick && { onclick, class: "ring tag" }) },
    svg("circle", { r: r + 7, class: "glow" }),
    svg("circle", { r: r + 7, class: "dashes" }),
  );
}

/** A bowed arrow, drawn along the x axis and then turned to its target. */
function arrow(from, to) {
  const degrees = (y, x) => (Math.atan2(y, x) * 180) / Math.PI;
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const [start, end] = [40 * from.scale, Math.max(length - to.r * 0.65, 56)];
  const bow = Math.min((end - start) / 4, 60) * (to.x < from.x ? 1 : -1);
  const d = `M${start} 0Q${(start + end) / 2} ${bow} ${end} 0`;
  const heading = degrees(to.y - from.y, to.x - from.x);
  return svg(
    "g",
    { class: "arrow", transform: `translate(${from.x} ${from.y}) rotate(${heading})` },
    svg("path", { d, class: "edge" }),
    svg("path", {
      d: "M-14-13L10 0l-24 13z",
      transform: `translate(${end}) rotate(${degrees(-bow, (end - start) / 2)})`,
    }),
    svg("path", { d, class: "core" }),
  );
}
