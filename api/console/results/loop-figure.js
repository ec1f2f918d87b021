/** A loop drawn as a ring: clockwise from parent to child, each link with its source row. */
import { svg } from "../common/dom.js";
import { clip, number } from "../common/format.js";
import { rowName } from "./sources.js";

const RADIUS = 74;
const MOST_STOPS = 6;
const DEGREES = 180 / Math.PI;

/** @typedef {{text: string, isGap?: boolean, edge?: CycleEdge}} Stop A node, and the link that leaves it. */

/**
 * Each node of a cycle is the child in one of its links.
 * @param {CycleEdge[]} edges
 */
export function labelsOf(edges) {
  return new Map(
    edges.flatMap(({ child_id, child_label }) => (child_label ? [[child_id, child_label]] : [])),
  );
}

/**
 * Starts below the cut, so that the cut link closes the ring and is never among those left out.
 * @param {Cycle} cycle
 * @returns {Stop[]}
 */
function stopsOf({ loop, edges }) {
  const links = new Map(edges.map((edge) => [JSON.stringify([edge.parent_id, edge.child_id]), edge]));
  const labels = labelsOf(edges);
  const nameOf = (/** @type {string} */ id) => labels.get(id) ?? id;
  const stops = loop
    .slice(0, -1)
    .map((id, index) => ({ text: nameOf(id), edge: links.get(JSON.stringify([id, loop[index + 1]])) }));
  if (loop[0] !== loop.at(-1)) {
    // The report has only the start of a very long loop; its cut link may lie beyond that.
    const cut = edges.find((edge) => edge.cut);
    const gap = { text: "many more", isGap: true };
    if (!cut) return [...stops.slice(0, MOST_STOPS - 1), gap];
    return [{ text: nameOf(cut.child_id) }, gap, { text: nameOf(cut.parent_id), edge: cut }];
  }
  const start = stops.findIndex((stop) => stop.edge?.cut) + 1;
  const turned = [...stops.slice(start), ...stops.slice(0, start)];
  if (turned.length <= MOST_STOPS) return turned;
  const gap = { text: `${number(turned.length - MOST_STOPS + 1)} more`, isGap: true };
  return [...turned.slice(0, MOST_STOPS / 2), gap, ...turned.slice(1 - MOST_STOPS / 2)];
}

/**
 * @param {number} angle Clockwise from the top.
 * @param {number} radius
 */
function point(angle, radius = RADIUS) {
  return { x: radius * Math.sin(angle), y: -radius * Math.cos(angle) };
}

/**
 * @param {Job} job
 * @param {CycleEdge | undefined} edge
 * @param {number} from
 * @param {number} to
 */
function link(job, edge, from, to) {
  const middle = (from + to) / 2;
  const [start, end] = [point(from + 0.17), point(to - 0.19)];
  const sideways = Math.abs(Math.sin(middle));
  const row = edge?.row ? rowName(job, edge.source, edge.row) : "";
  const onRing = (/** @type {number} */ angle) => `rotate(${angle * DEGREES}) translate(0 ${-RADIUS})`;
  return svg(
    "g",
    { class: edge?.cut ? "link cut" : "link" },
    svg("path", { class: "arc", d: `M${start.x} ${start.y}A${RADIUS} ${RADIUS} 0 0 1 ${end.x} ${end.y}` }),
    svg("path", { class: "head", d: "M3 0l-8-4.5v9z", transform: onRing(to - 0.19) }),
    edge?.cut && [
      svg("path", { class: "blade", d: "M-5 7l4-14M1 7l4-14", transform: onRing(middle) }),
      svg("text", point(middle, RADIUS + 12 + 10 * sideways), "cut"),
    ],
    row && svg("text", point(middle, RADIUS - 14 - 2.6 * row.length * sideways), row),
  );
}

/**
 * @param {Stop} stop
 * @param {number} angle
 */
function node({ text, isGap }, angle) {
  const { x, y } = point(angle);
  const side = Math.abs(x) < 1 ? "middle" : x > 0 ? "start" : "end";
  // Long ids often differ only at their ends.
  const characters = [...text];
  const shown = characters.length > 14 ? clip(text, 9) + characters.slice(-5).join("") : text;
  return svg(
    "g",
    { class: isGap ? "stop gap" : "stop" },
    svg("title", {}, text),
    svg("circle", { cx: x, cy: y, r: 6.5 }),
    svg("text", { ...point(angle, RADIUS + (side === "middle" ? 20 : 15)), "text-anchor": side }, shown),
  );
}

/**
 * @param {Job} job
 * @param {Cycle} cycle
 */
export function loopFigure(job, cycle) {
  const stops = stopsOf(cycle);
  const turn = (2 * Math.PI) / stops.length;
  const spoken = stops.map(({ text, edge }) => `${text}, ${edge?.cut ? "cut " : ""}to`);
  const label = `Loop: ${spoken.join(" ")} ${stops[0].text}`;
  const bottom = RADIUS + (stops.length % 2 ? 10 : 32);
  return svg(
    "svg",
    { class: "loop", viewBox: `-190 -106 380 ${106 + bottom}`, role: "img", "aria-label": label },
    stops.map((stop, index) => [
      link(job, stop.edge, index * turn, (index + 1) * turn),
      node(stop, index * turn),
    ]),
  );
}
