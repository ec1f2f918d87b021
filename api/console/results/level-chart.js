/** A bar for each level of a hierarchy; in a deep one, for each run of levels. */
import { h } from "../common/dom.js";
import { counted, number } from "../common/format.js";

const MOST_BARS = 16;

/** @param {Settings} summary Of an `expand` step, whose `levels.nodes` counts runs of `levels.width` levels. */
export function levelChart({ levels, max_level }) {
  /** @type {number[]} */
  const counts = levels.nodes;
  const merged = Math.ceil(counts.length / MOST_BARS);
  const bars = [];
  for (let index = 0; index < counts.length; index += merged) {
    const first = index * levels.width;
    const last = Math.min((index + merged) * levels.width - 1, max_level);
    bars.push({
      name: last > first ? `${number(first)}–${number(last)}` : number(first),
      nodes: counts.slice(index, index + merged).reduce((sum, count) => sum + count),
    });
  }
  const most = Math.max(...bars.map((bar) => bar.nodes));
  return h(
    "ol",
    { class: "levels", "aria-label": "Nodes by level" },
    bars.map(({ name, nodes }) =>
      h(
        "li",
        { "aria-label": `Level ${name}: ${counted(nodes, "node")}` },
        h("span", { class: "muted" }, name),
        h("span", { class: "bar", style: { width: `${(100 * nodes) / most}%` } }),
        h("span", {}, number(nodes)),
      ),
    ),
  );
}
