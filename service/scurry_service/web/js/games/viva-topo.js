import { art, icon, mouse, picture } from "../art.js";
import { PARADISE, house, space } from "../board/places.js";
import { count } from "../dom.js";

export { draw } from "./viva-topo-scenery.js";

export const kind = "GAME_KIND_VIVA_TOPO";
export const field = "vivaTopo";
export const defaultBoard = "viva-topo";
export const title = "Viva Topo";
export const blurb = "Race your mouse family to cheese paradise. The cat is right behind you!";
export const unit = "slice";

export function cover() {
  return picture(
    "-200 -85 400 170",
    {},
    art("tree", { x: -45, y: -42, scale: 0.72 }),
    art("house", { x: 28, y: -40, scale: 0.7, tint: "#ff7a6b" }),
    art("paradise", { x: 130, y: -4, scale: 1.3 }),
    art("flower", { x: 178, y: 66, scale: 0.3, tint: "#fff" }),
    art("cat", { x: -136, y: 8, scale: 1.35 }),
    mouse(3, { x: -34, y: 42, scale: 0.7 }),
    mouse(2, { x: 38, y: 40, scale: 0.76 }),
  );
}

function placeOf(one) {
  if (one.place === "PLACE_CAUGHT") return undefined;
  if (one.place === "PLACE_PARADISE") return PARADISE;
  return one.house ? house(one.house) : space(one.space);
}

const isSafe = ({ place }) => place === "PLACE_HOUSE" || place === "PLACE_PARADISE";

export function mice(position) {
  return position.families.flatMap((family, seat) =>
    family.mice.map((one, index) => ({ seat, index, place: placeOf(one), safe: isSafe(one) })),
  );
}

export const describe = ({ catSpace }) => `The cat is on ${space(catSpace)}.`;

export function holdings(layout, position, seat) {
  return position.families[seat].mice.map((one) => {
    if (isSafe(one)) return icon(art("house", { tint: "inherit", "stroke-width": 6 }));
    return placeOf(one) ? icon(mouse(seat)) : icon("cat-head", "missing");
  });
}

export function rules(layout) {
  const { slices = 0 } = layout.paradise;
  return [
    ["crown", "Win the most slices of cheese. The game ends when no mouse is left running."],
    [
      mouse(0),
      "Roll, and move one of your mice that far. " +
        `A space holds ${count(layout.spaceCapacity, "mouse", "mice")}; if it is full, you stop short.`,
    ],
    layout.houses && [
      art("house", { tint: "#ff7a6b" }),
      "Follow a footpath into a house, and that mouse is safe for good. " +
        "It takes a piece of cheese, worth the number on it, while pieces last.",
    ],
    [
      "paradise",
      `Run past the last space into paradise, for ${count(slices, "slice")} while they last.`,
    ],
    [
      "cat",
      "When the die shows the cat, " +
        (layout.catFaceMoveRequired ? "you move one space" : "you may move one space") +
        ", and then the cat moves. It catches every mouse that it reaches, on Start too." +
        (layout.landingOnCatIsCaught ? " A mouse that lands on the cat is caught as well." : ""),
    ],
    [art("prints", { scale: 1.4 }), "Paw prints mark the space where the cat will stop next."],
  ];
}
