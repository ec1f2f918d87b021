/** The cycle report: each loop as a drawing, with the rows that make it. */
import { jobPath, json } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { h } from "../common/dom.js";
import { counted, number } from "../common/format.js";
import { jobLink } from "../widgets/jobs.js";
import { loopFigure } from "./loop-figure.js";
import { emptyState } from "../widgets/notices.js";
import { paged, table } from "../widgets/tables.js";
import { badge, card } from "../widgets/widgets.js";

const PAGE_SIZE = 12;
const COLUMNS = [{ title: "Parent" }, { title: "Child" }, { title: "Source", look: "data" }];

/**
 * What the loop did to the result.
 * @param {Cycle} cycle
 */
export function consequence({ edges, reachable, nodes_below }) {
  const cuts = edges.filter((edge) => edge.cut).length;
  if (cuts)
    return cuts === 1 ? "One link was cut to open the loop." : "Several links were cut to open its loops.";
  if (reachable) return "It lies beyond what this job kept, so no link was cut.";
  const below = nodes_below ? `, with ${counted(nodes_below, "node")} below it` : "";
  return `No root leads here, so it is left out of the tree${below}.`;
}

/**
 * @param {Job} job
 * @param {Cycle} cycle
 */
function cycleCard(job, cycle) {
  const cut = cycle.edges.find((edge) => edge.cut);
  const edges = cycle.edges.toSorted(
    (a, b) => Number(b.cut) - Number(a.cut) || Number(a.row) - Number(b.row),
  );
  const rows = edges.map((edge) => [
    edge.parent_id,
    edge.child_id,
    h(
      "span",
      { class: "row" },
      edge.row !== null && `${edge.source}, row ${edge.row}`,
      edge.cut && badge("Cut", "bad"),
    ),
  ]);
  const hasOtherLoops = !cycle.truncated && cycle.edges.length >= cycle.loop.length;
  const link =
    cut && job.state === "succeeded" && jobLink(job.id, "tree", { step: cycle.step, node: cut.parent_id });
  return card(
    `Cycle of ${counted(cycle.size, "node")}`,
    link && h("a", { href: link }, "Show in the tree"),
    h(
      "div",
      { class: "split cycle" },
      loopFigure(cycle),
      h(
        "div",
        { class: "stack sample" },
        h(
          "p",
          { class: "muted" },
          consequence(cycle),
          hasOtherLoops && " The drawing shows one of several loops among these nodes.",
          cycle.truncated && ` Only ${number(edges.length)} links are listed; Problems has every node.`,
        ),
        table("Rows of the cycle", COLUMNS, rows),
      ),
    ),
  );
}

/**
 * @param {Job} job
 * @param {Visit} visit
 */
export function cyclesTab(job, { signal }) {
  const path = jobPath(job.id, "cycles");
  showCommand(path);
  if (!job.cycles) return emptyState("No cycles", "No node is its own ancestor.");
  /** @type {(cursor: string | null) => Promise<{cycles: Cycle[], next_cursor: string | null}>} */
  const load = (cursor) => json(path, { query: { cursor, limit: PAGE_SIZE }, signal });
  return paged(load, (page) => page.cycles.map((cycle) => cycleCard(job, cycle)));
}
