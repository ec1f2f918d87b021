/** The cycle report: each loop as a drawing, with the rows that make it. */
import { jobPath, json } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { h } from "../common/dom.js";
import { counted, number } from "../common/format.js";
import { expandSteps, jobLink, stepFilter } from "../widgets/jobs.js";
import { labelsOf, loopFigure } from "./loop-figure.js";
import { labelled } from "./node-rows.js";
import { placeName } from "./sources.js";
import { byParameters } from "./tree-scope.js";
import { emptyState } from "../widgets/notices.js";
import { paged, table } from "../widgets/tables.js";
import { badge, card } from "../widgets/widgets.js";

const PAGE_SIZE = 12;
const MOST_REPEATS = 20_000;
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
 * A cycle also names its hierarchy's values of `by`, and when it holds.
 * @param {Job} job
 * @param {Cycle & Row} cycle
 * @param {string} node
 */
function treeLink(job, cycle, node) {
  const step = job.spec.steps.find((/** @type {Settings} */ { name }) => name === cycle.step);
  const start = cycle.valid_from ?? null;
  return jobLink(job.id, "tree", {
    step: cycle.step,
    ...(start !== null && { as_of: String(start) }),
    ...byParameters([step.by ?? []].flat(), cycle),
    node,
  });
}

/**
 * @param {Job} job
 * @param {Cycle} cycle
 * @param {Map<string, Row[]>} repeats The later rows of links that are on several, by their children.
 */
function cycleCard(job, cycle, repeats) {
  const labels = labelsOf(cycle.edges);
  const cut = cycle.edges.find((edge) => edge.cut);
  const edges = cycle.edges.toSorted(
    (a, b) => Number(b.cut) - Number(a.cut) || Number(a.row) - Number(b.row),
  );
  const rows = edges.map((edge) => {
    const again = repeats
      .get(edge.child_id)
      ?.filter((row) => row.step === cycle.step && row.parent_id === edge.parent_id);
    const places = new Set([edge, ...(again ?? [])].map((place) => placeName(job, place)));
    return [
      labelled(edge.parent_id, labels.get(edge.parent_id)),
      labelled(edge.child_id, labels.get(edge.child_id)),
      [...places].map((place, index) =>
        h("p", { class: "row" }, place, edge.cut && !index && badge("Cut", "bad")),
      ),
    ];
  });
  const hasOtherLoops = !cycle.truncated && cycle.edges.length >= cycle.loop.length;
  const link = cut && job.state === "succeeded" && treeLink(job, cycle, cut.parent_id);
  return card(
    [`Cycle of ${counted(cycle.size, "node")}`, expandSteps(job).length > 1 && badge(cycle.step)],
    link && h("a", { href: link }, "Show in the tree"),
    h(
      "div",
      { class: "split cycle" },
      loopFigure(job, cycle),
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
export async function cyclesTab(job, { query, signal }) {
  const path = jobPath(job.id, "cycles");
  const step = query.get("step");
  showCommand(path, { query: { step } });
  const none = emptyState("No cycles", "No node is its own ancestor.");
  if (!job.cycles) return none;

  const asked = { step, kind: "duplicate_edge", limit: MOST_REPEATS };
  /** @type {RowPage | null} */
  const repeated = job.problems.duplicate_edge
    ? await json(jobPath(job.id, "problems"), { query: asked, signal })
    : null;
  const repeats = Map.groupBy(repeated?.rows ?? [], (row) => row.node_id);
  /** @type {(cursor: string | null) => Promise<{cycles: Cycle[], next_cursor: string | null}>} */
  const load = (cursor) => json(path, { query: { step, cursor, limit: PAGE_SIZE }, signal });
  return [
    stepFilter(job, "cycles", step),
    repeated?.next_cursor &&
      h("p", { class: "muted" }, "Some repeats of these links may be listed only under Problems."),
    await paged("cycles", load, ({ cycles }) =>
      cycles.length ? cycles.map((cycle) => cycleCard(job, cycle, repeats)) : none,
    ),
  ];
}
