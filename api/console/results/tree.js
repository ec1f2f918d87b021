/** A job's hierarchy: the tree, with the chosen node, the first cycle and the levels beside it. */
import { jobPath, json } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { fill, h } from "../common/dom.js";
import { downloadLinks } from "../widgets/download.js";
import { clip, number } from "../common/format.js";
import { consequence } from "./cycles.js";
import { jobLink, problemCount } from "../widgets/jobs.js";
import { levelChart } from "./level-chart.js";
import { loopFigure } from "./loop-figure.js";
import { nodeSearch } from "./node-search.js";
import { deferred, failure } from "../widgets/notices.js";
import { cellValue } from "../widgets/tables.js";
import { TreeModel } from "./tree-model.js";
import { TreeView } from "./tree-view.js";
import { card, facts, linkBar } from "../widgets/widgets.js";

/** @typedef {import("./tree-model.js").Entry} Entry */

const LINES_OPEN_AT_FIRST = 24;
const MOST_CRUMBS = 6;
/** Columns that the tree itself shows. */
const EVIDENT_COLUMNS = ["node_id", "parent_id", "root_id", "label", "load_level", "is_leaf", "child_count"];

/**
 * @param {Job} job
 * @param {StepReport} step An `expand`.
 */
export function treeFigures(job, { summary }) {
  const defects = (/** @type {number} */ count) =>
    h("span", { class: count > 0 && "alarming" }, number(count));
  return facts(
    [
      ["Nodes", number(summary.reached)],
      ["Tops", number(summary.tops)],
      ["Levels", number(summary.max_level + 1)],
      ["Cycles", defects(job.cycles ?? 0)],
      ["Problems", defects(problemCount(job))],
    ],
    "figures",
  );
}

/**
 * @param {Entry} entry
 * @param {(entry: Entry) => void} onChoose
 */
function breadcrumbs({ trail }, onChoose) {
  const crumb = (/** @type {Entry} */ entry) =>
    h(
      "li",
      { "aria-current": entry === trail.at(-1) ? "location" : undefined },
      h("button", { class: "link", onclick: () => onChoose(entry) }, clip(entry.label, 40)),
    );
  if (trail.length <= MOST_CRUMBS) return h("ol", {}, trail.map(crumb));
  return h(
    "ol",
    {},
    crumb(trail[0]),
    h("li", {}, `${number(trail.length - MOST_CRUMBS + 1)} more`),
    trail.slice(2 - MOST_CRUMBS).map(crumb),
  );
}

/**
 * @param {Job} job
 * @param {string} step
 * @param {Entry} entry
 * @param {Row} row
 */
function nodeCard(job, step, entry, row) {
  const shown = Object.entries(row).filter(([name]) => !EVIDENT_COLUMNS.includes(name));
  const query = { step, node: entry.id };
  return card(
    clip(entry.label, 200),
    row.child_count > 0 && [
      "All below",
      downloadLinks("descendants", ["csv"], jobPath(job.id, "descendants"), { query }),
    ],
    facts(shown.map(([name, value]) => [name, cellValue(value)])),
  );
}

/**
 * @param {Job} job
 * @param {string} step
 * @param {AbortSignal} signal
 */
async function firstCycle(job, step, signal) {
  const { cycles, total } = await json(jobPath(job.id, "cycles"), { query: { step, limit: 1 }, signal });
  if (!total) return null;
  return card(
    total === 1 ? "One cycle" : `The first of ${number(total)} cycles`,
    h("a", { href: jobLink(job.id, "cycles") }, total === 1 ? "See its rows" : "See all"),
    loopFigure(cycles[0]),
    h("p", { class: "muted" }, consequence(cycles[0])),
  );
}

/**
 * @param {Job} job
 * @param {Visit} visit
 */
export async function treeTab(job, { query, signal }) {
  const steps = job.steps.filter((report) => report.op === "expand");
  const report = steps.find(({ name }) => name === query.get("step")) ?? steps[steps.length - 1];
  const step = report.name;
  const path = jobPath(job.id, "nodes");
  /** @type {Record<string, string>} */
  const which = steps.length > 1 ? { step } : {};
  /** @type {(asked: Query, signal?: AbortSignal) => Promise<RowPage>} */
  const findNodes = (asked, until = signal) => json(path, { query: { ...which, ...asked }, signal: until });
  showCommand(path, { query: { ...which, roots: true } });

  const model = new TreeModel(findNodes);
  await model.openTop(LINES_OPEN_AT_FIRST);
  const trail = h("nav", { class: "crumbs", "aria-label": "Breadcrumbs" }, "Choose a node to see its row.");
  const trouble = h("div");
  const chosen = h("div", { class: "chosen" });
  const onError = (/** @type {unknown} */ error) => fill(trouble, failure(error));
  const view = new TreeView(model, { onSelect, onError });
  let remembering = 0;

  /** @param {Entry} entry */
  function onSelect(entry) {
    fill(trouble);
    fill(trail, breadcrumbs(entry, focus));
    fill(
      chosen,
      entry.row
        ? nodeCard(job, step, entry, entry.row)
        : deferred(async () => nodeCard(job, step, entry, (await findNodes({ id: entry.id })).rows[0])),
    );
    showCommand(path, { query: { ...which, id: entry.id, trail: true } });
    // Browsers limit how often the address may change, and a held key would pass that.
    clearTimeout(remembering);
    remembering = setTimeout(() => {
      if (!signal.aborted)
        history.replaceState(null, "", jobLink(job.id, "tree", { ...which, node: entry.id }));
    }, 300);
  }

  /** @param {Entry} entry */
  function focus(entry) {
    view.show(entry);
    view.element.focus({ preventScroll: true });
  }

  /** @param {string} id */
  function reveal(id) {
    model.reveal(id).then((entry) => signal.aborted || focus(entry), onError);
  }

  const wanted = query.get("node");
  if (wanted !== null) reveal(wanted);
  const stepLinks = steps.map(({ name }) => ({
    href: jobLink(job.id, "tree", { step: name }),
    text: name,
    isCurrent: name === step,
  }));
  return [
    steps.length > 1 && linkBar("Hierarchy", stepLinks, "chips"),
    h(
      "div",
      { class: "split" },
      h(
        "section",
        { class: "card stack explorer", "aria-label": "Tree" },
        h("header", {}, treeFigures(job, report), nodeSearch(findNodes, reveal, signal)),
        trail,
        trouble,
        view.element,
      ),
      h(
        "div",
        { class: "stack" },
        chosen,
        Boolean(job.cycles) && deferred(() => firstCycle(job, step, signal)),
        card("Nodes by level", null, levelChart(report.summary)),
      ),
    ),
  ];
}
