// One figure for each week, as a line.

import { h } from "../dom.js";

const [WIDTH, HEIGHT, LEFT, EDGE, BELOW] = [400, 210, 46, 16, 32];

/** `points` are {name, value}, with a null value for a week of no use. */
export function plot(description, points, top, format) {
  const x = (place) => LEFT + 8 + (place * (WIDTH - LEFT - EDGE - 20)) / (points.length - 1);
  const y = (value) => HEIGHT - BELOW - (value / top) * (HEIGHT - BELOW - EDGE);
  const levels = [0, top / 2, top].map((value) => [
    h("svg:line", { x1: LEFT, x2: WIDTH - EDGE, y1: y(value), y2: y(value) }),
    h("svg:text", { x: LEFT - 8, y: y(value) + 4, "text-anchor": "end" }, format(value)),
  ]);
  const dates = points.map(({ name }, place) =>
    (points.length - 1 - place) % 3 === 0 && h("svg:text", { x: x(place), y: HEIGHT - 8, "text-anchor": "middle" }, name),
  );
  const strokes = points.map(({ value }, place) =>
    value === null ? "" : `${(points[place - 1]?.value ?? null) === null ? "M" : "L"}${x(place)} ${y(value)}`,
  );
  const dots = points.map(({ name, value }, place) =>
    value !== null && h("svg:circle", { cx: x(place), cy: y(value), r: 4 }, h("svg:title", `${name}: ${format(value)}`)),
  );
  const attributes = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": description };
  return h("svg:svg.plot", attributes, levels, dates, h("svg:path", { d: strokes.join("") }), dots);
}
