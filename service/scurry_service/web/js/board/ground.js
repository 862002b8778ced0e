// Finds room beside the track, for houses and for decoration.

import { art, sign } from "../art.js";
import { svg } from "../dom.js";

const TINTS = ["#fff", "#ffa9c6", "#b9d8ff", "#fff"];
const COST_OF_OUTSIDE = 110;

export class Ground {
  /** `spaces` are circles, {x, y, r}, as is all else that takes room. */
  constructor(track, spaces) {
    this.area = track.area;
    this.taken = [...spaces, ...track.road.map((point) => ({ ...point, r: 50 }))];
  }

  isFree({ x, y, r }) {
    return this.taken.every((other) => Math.hypot(other.x - x, other.y - y) >= other.r + r);
  }

  take(circle) {
    this.taken.push(circle);
    return circle;
  }

  /** The nearest free circle, and for choice one that does not make the board larger. */
  takeNear(near, r) {
    const { left, right, top, bottom } = this.area;
    let best = { cost: Infinity };
    for (let reach = 0; reach < best.cost; reach += 6) {
      for (let turn = 0; turn < 72; turn++) {
        const angle = (turn * Math.PI) / 36;
        const [x, y] = [near.x + reach * Math.sin(angle), near.y - reach * Math.cos(angle)];
        const inside = x > left && x < right && y > top && y < bottom;
        const cost = reach + (inside ? 0 : COST_OF_OUTSIDE);
        if (cost < best.cost && this.isFree({ x, y, r })) best = { cost, x, y };
      }
    }
    return this.take({ x: best.x, y: best.y, r });
  }

  /** A box around all that is taken. */
  bounds(margin) {
    const edge = (pick, axis, sign) =>
      pick(...this.taken.map((c) => c[axis] + sign * (c.r + margin)));
    const [x, y] = [edge(Math.min, "x", -1), edge(Math.min, "y", -1)];
    return { x, y, width: edge(Math.max, "x", 1) - x, height: edge(Math.max, "y", 1) - y };
  }

  /** Strews [drawing, scale, tries] in and around `box`, the same way every time. */
  strew(box, things) {
    let seed = 11;
    const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
    return things.flatMap(([name, scale, tries]) =>
      Array.from({ length: tries }, (_, index) => {
        const x = box.x + (random() * 1.4 - 0.2) * box.width;
        const y = box.y + (random() * 1.4 - 0.2) * box.height;
        const spot = { x, y, r: 50 * scale + 8 };
        if (!this.isFree(spot)) return undefined;
        this.take(spot);
        return art(name, { x, y, scale, tint: TINTS[index % TINTS.length] });
      }),
    );
  }
}

/** Strokes of [colour, width, dashes] along one line, each on top of the last. */
export function road(d, strokes) {
  return strokes.map(([stroke, width, dashes]) =>
    svg("path", { d, fill: "none", stroke, "stroke-width": width, "stroke-dasharray": dashes }),
  );
}

/** A number at the foot of each space but Start. */
export function numbers(spots, size) {
  return spots.map(({ x, y, r }, index) => index > 0 && sign(index, { x, y: y + r, size }));
}

/** A round space with some thickness to it. */
export function disc(r, fill, side) {
  return [
    svg("circle", { r, cy: 7, fill: side }),
    svg("circle", { r, fill }),
    svg("circle", { r: r - 5, fill: "none", stroke: "#fff", opacity: 0.45 }),
  ];
}
