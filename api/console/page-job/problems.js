/** The defects that a job found in the data. */
import { jobPath, json } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { h } from "../common/dom.js";
import { downloadLinks, rowFormats } from "../widgets/download.js";
import { number, words } from "../common/format.js";
import { jobLink, problemCount } from "../widgets/jobs.js";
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

/** @param {Row} problem */
function problemCells({ kind, node_id, parent_id, source, row, hint }) {
  return [
    badge(words(kind), kind === "cycle" ? "bad" : "caution"),
    node_id,
    parent_id,
    row !== null && `${source}, row ${row}`,
    hint ?? h("span", { class: "muted" }, MEANINGS[kind]),
  ];
}

/**
 * @param {Job} job
 * @param {Visit} visit
 */
export async function problemsTab(job, { query, signal }) {
  const kind = query.get("kind");
  const path = jobPath(job.id, "problems");
  const total = problemCount(job);
  showCommand(path, { query: { kind } });
  if (!total)
    return emptyState(
      "No problems",
      "Every row has an id, every parent exists, and a root leads to every node.",
    );

  const filters = [
    { href: jobLink(job.id, "problems"), text: ["All", h("b", {}, number(total))], isCurrent: !kind },
    ...Object.entries(job.problems).map(([name, count]) => ({
      href: jobLink(job.id, "problems", { kind: name }),
      text: [words(name), h("b", {}, number(count))],
      isCurrent: name === kind,
    })),
  ];
  /** @type {(cursor: string | null) => Promise<RowPage>} */
  const load = (cursor) => json(path, { query: { kind, cursor, limit: PAGE_SIZE }, signal });
  return [
    h(
      "div",
      { class: "row spread" },
      linkBar("Kind of problem", filters, "chips"),
      h(
        "div",
        { class: "row" },
        downloadLinks("problems", rowFormats(kind ? job.problems[kind] : total), path, { query: { kind } }),
      ),
    ),
    await paged(load, (page) =>
      h("div", { class: "card flush" }, table("Problems", COLUMNS, page.rows.map(problemCells))),
    ),
  ];
}
