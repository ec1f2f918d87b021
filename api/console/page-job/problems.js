/** The defects that a job found in the data. */
import { jobPath, json } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { h } from "../common/dom.js";
import { downloadLinks, ROW_FORMATS, stemOf } from "../widgets/download.js";
import { number, words } from "../common/format.js";
import { expandSteps, jobLink, problemCount, stepFilter } from "../widgets/jobs.js";
import { labelled, rowsOfNodes, storedPath } from "../results/node-rows.js";
import { placeName } from "../results/sources.js";
import { emptyState } from "../widgets/notices.js";
import { paged, table } from "../widgets/tables.js";
import { badge, linkBar } from "../widgets/widgets.js";

const PAGE_SIZE = 100;

/** @type {Record<string, string>} For a problem that has no hint of its own. */
const MEANINGS = {
  missing_id: "The row has no id, and was skipped.",
  self_parent: "The row names itself as its parent.",
  orphan: "No row has the parent’s id.",
  duplicate_id: "An earlier row has the same id.",
  duplicate_edge: "An earlier row gives the same link.",
  multiple_parents: "The node has more than one parent.",
  cycle: "The node is its own ancestor.",
  invalid_period: "The row's period ends before it starts.",
  below_cycle: "The node hangs from a loop that no root reaches.",
  unreached: "No root leads to the node.",
};
const COLUMNS = [
  { title: "Kind" },
  { title: "Node", look: "node" },
  { title: "Parent", look: "node" },
  { title: "Source", look: "data" },
  { title: "Hint", look: "prose" },
];

/**
 * Gives each problem the labels of its node and parent, where the job stores its nodes.
 * @param {Job} job
 * @param {Row[]} problems
 * @param {AbortSignal} signal
 */
async function addLabels(job, problems, signal) {
  for (const [step, own] of Map.groupBy(problems, (problem) => problem.step)) {
    const path = storedPath(job, step, "nodes");
    if (!path) continue;
    const ids = own.flatMap((problem) => [problem.node_id, problem.parent_id]).filter((id) => id !== null);
    const nodes = await rowsOfNodes(path, ids, { query: { columns: "node_id,label" }, signal });
    /** An id with several labels, as in several hierarchies of `by`, is left without. */
    const labelOf = (/** @type {string} */ id) => {
      const labels = new Set(nodes.get(id)?.map((node) => node.label));
      return labels.size === 1 ? [...labels][0] : null;
    };
    for (const problem of own) problem.labels = [labelOf(problem.node_id), labelOf(problem.parent_id)];
  }
}

/**
 * @param {Job} job
 * @param {Row} problem
 */
function problemCells(job, { kind, node_id, parent_id, labels = [], step, source, row, hint }) {
  return [
    [
      badge(words(kind), kind === "cycle" ? "bad" : "caution"),
      expandSteps(job).length > 1 && [" ", badge(step)],
    ],
    labelled(node_id, labels[0]),
    labelled(parent_id, labels[1]),
    placeName(job, { source, row }),
    hint ?? h("span", { class: "muted" }, MEANINGS[kind]),
  ];
}

/**
 * @param {Job} job
 * @param {Visit} visit
 */
export async function problemsTab(job, { query, signal }) {
  const kind = query.get("kind");
  const step = query.get("step");
  const path = jobPath(job.id, "problems");
  const total = problemCount(job);
  showCommand(path, { query: { step, kind } });
  if (!total)
    return emptyState(
      "No problems",
      "Every row has an id, every parent exists, and a root leads to every node.",
    );

  // The job's counts are those of all its steps together.
  const filters = Object.entries({ all: total, ...job.problems }).map(([name, count]) => ({
    href: jobLink(job.id, "problems", { ...(step && { step }), ...(name !== "all" && { kind: name }) }),
    text: [words(name), !step && h("b", {}, number(count))],
    isCurrent: name === (kind ?? "all"),
  }));
  const download = {
    what: "problems",
    of: stemOf(job),
    formats: ROW_FORMATS,
    path,
    call: { query: { step, kind } },
    rows: kind ? job.problems[kind] : total,
  };

  /** @param {string | null} cursor */
  async function load(cursor) {
    /** @type {RowPage} */
    const page = await json(path, { query: { step, kind, cursor, limit: PAGE_SIZE }, signal });
    await addLabels(job, page.rows, signal);
    return page;
  }

  return [
    stepFilter(job, "problems", step),
    h(
      "div",
      { class: "row spread" },
      linkBar("Kind of problem", filters, "chips"),
      h("div", { class: "row" }, downloadLinks(download)),
    ),
    await paged("problems", load, ({ rows }) =>
      rows.length
        ? h(
            "div",
            { class: "card flush" },
            table(
              "Problems",
              COLUMNS,
              rows.map((row) => problemCells(job, row)),
            ),
          )
        : emptyState("No problems", "This step has none of that kind."),
    ),
  ];
}
