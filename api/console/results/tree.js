/** A job's hierarchy: the tree, with the chosen node, the first cycle and the levels beside it. */
import { ApiError, jobPath, json } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { fill, h } from "../common/dom.js";
import { downloadLinks, stemOf } from "../widgets/download.js";
import { clip, number } from "../common/format.js";
import { consequence } from "./cycles.js";
import { expandSteps, jobLink, problemCount } from "../widgets/jobs.js";
import { levelChart } from "./level-chart.js";
import { loopFigure } from "./loop-figure.js";
import { nodeSearch } from "./node-search.js";
import { deferred, emptyState, failure, latestOnly } from "../widgets/notices.js";
import { cellValue } from "../widgets/tables.js";
import { TreeModel } from "./tree-model.js";
import { TreeNotes } from "./tree-notes.js";
import { TreeScope } from "./tree-scope.js";
import { TreeView } from "./tree-view.js";
import { card, facts, linkBar } from "../widgets/widgets.js";

/** @typedef {import("./tree-model.js").Entry} Entry */

const LINES_OPEN_AT_FIRST = 24;
const MOST_CRUMBS = 6;
/** Columns that the tree itself shows. */
const EVIDENT_COLUMNS = ["node_id", "parent_id", "root_id", "label", "load_level", "is_leaf", "child_count"];

/** Deeper than this, the trails of a search's matches would be large. */
const MOST_LEVELS_WITH_TRAILS = 200;

/**
 * @param {Job} job
 * @param {StepReport} step An `expand`.
 * @param {{cycles: number, problems: number}} [own] The step's share of the job's defects, where that is known.
 */
export function treeFigures(job, { summary }, own) {
  const scope = !own && expandSteps(job).length > 1 ? " in all steps" : "";
  const defects = (/** @type {number} */ count) =>
    h("span", { class: count > 0 && "alarming" }, number(count));
  return facts(
    [
      ["Nodes", number(summary.reached)],
      ["Tops", number(summary.tops)],
      ["Levels", number(summary.max_level + 1)],
      [`Cycles${scope}`, defects(own?.cycles ?? job.cycles ?? 0)],
      [`Problems${scope}`, defects(own?.problems ?? problemCount(job))],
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
  const showAll = () => {
    fill(list, trail.map(crumb));
    list.querySelectorAll("button")[1].focus();
  };
  const list = h(
    "ol",
    {},
    crumb(trail[0]),
    h(
      "li",
      {},
      h("button", { class: "link", onclick: showAll }, `${number(trail.length - MOST_CRUMBS + 1)} more`),
    ),
    trail.slice(2 - MOST_CRUMBS).map(crumb),
  );
  return list;
}

/**
 * @param {Job} job
 * @param {Query} which The hierarchy.
 * @param {Entry} entry
 * @param {Row} row
 * @param {Child} more
 */
function nodeCard(job, which, entry, row, more) {
  const shown = Object.entries(row).filter(([name]) => !EVIDENT_COLUMNS.includes(name));
  const below = {
    what: "descendants",
    of: `${stemOf(job)}-${clip(entry.id, 40)}`,
    formats: ["csv"],
    path: jobPath(job.id, "descendants"),
    call: { query: { ...which, node: entry.id } },
  };
  return card(
    clip(entry.label, 200),
    row.child_count > 0 && ["All below", downloadLinks(below)],
    facts(shown.map(([name, value]) => [name, cellValue(value)])),
    more,
  );
}

/**
 * The step's own counts, and its first cycle.
 * @param {Job} job
 * @param {Record<string, string>} which The step, if the job has several.
 * @param {AbortSignal} signal
 */
async function defectsOf(job, which, signal) {
  const first = (/** @type {string} */ route) =>
    json(jobPath(job.id, route), { query: { ...which, limit: 1 }, signal });
  const { cycles = [], total = 0 } = job.cycles ? await first("cycles") : {};
  const problems = which.step && problemCount(job) ? (await first("problems")).total : problemCount(job);
  const cycleCard =
    total > 0 &&
    card(
      total === 1 ? "One cycle" : `The first of ${number(total)} cycles`,
      h("a", { href: jobLink(job.id, "cycles", which) }, total === 1 ? "See its rows" : "See all"),
      loopFigure(job, cycles[0]),
      h("p", { class: "muted" }, consequence(cycles[0])),
    );
  return { cycles: total, problems, cycleCard };
}

/**
 * @typedef {object} Explorer One hierarchy of a step, and the places on the page that show it.
 * @property {Job} job
 * @property {StepReport} report
 * @property {Record<string, string>} which The parameters that choose it.
 * @property {Row} by
 * @property {HTMLElement} searchBox
 * @property {HTMLElement} chosen
 * @property {(id: string) => void} onNode
 * @property {AbortSignal} signal
 */

/** @param {Explorer} explorer */
async function explore({ job, report, which, by, searchBox, chosen, onNode, signal }) {
  const path = jobPath(job.id, "nodes");
  /** @type {(asked: Query, signal?: AbortSignal) => Promise<RowPage>} */
  const findNodes = (asked, until = signal) => json(path, { query: { ...which, ...asked }, signal: until });
  showCommand(path, { query: { ...which, roots: true } });

  const model = new TreeModel(findNodes);
  await model.openTop(LINES_OPEN_AT_FIRST);
  const trail = h("nav", { class: "crumbs", "aria-label": "Breadcrumbs" }, "Choose a node to see its row.");
  const trouble = h("div");
  const onError = (/** @type {unknown} */ error) => fill(trouble, failure(error));
  const notes = new TreeNotes(job, report.name, { by, signal, onError, onArrival: () => view.draw() });
  const view = new TreeView(model, notes, { onSelect, onError });

  /** @param {Entry} entry */
  function onSelect(entry) {
    const cardOf = (/** @type {Row} */ row) =>
      nodeCard(
        job,
        which,
        entry,
        row,
        deferred(() => notes.tables(entry.id)),
      );
    fill(trouble);
    fill(trail, breadcrumbs(entry, focus));
    fill(
      chosen,
      entry.row
        ? cardOf(entry.row)
        : deferred(async () => cardOf((await findNodes({ id: entry.id })).rows[0])),
    );
    showCommand(path, { query: { ...which, id: entry.id, trail: true } });
    onNode(entry.id);
  }

  /** @param {Entry} entry */
  function focus(entry) {
    view.show(entry);
    view.element.focus({ preventScroll: true });
  }

  /**
   * @param {string} id
   * @param {boolean} takesFocus Not while the user is moving through dates, in which a node may come and go.
   */
  async function reveal(id, takesFocus = true) {
    try {
      const entry = await model.reveal(id);
      if (signal.aborted) return;
      if (takesFocus) focus(entry);
      else view.show(entry);
    } catch (error) {
      const isAbsent = error instanceof ApiError && error.problem.code === "unknown_node";
      if (isAbsent && !takesFocus) fill(trail, `This hierarchy has no node “${id}”.`);
      else onError(error);
    }
  }

  const hasTrails = report.summary.max_level <= MOST_LEVELS_WITH_TRAILS;
  fill(
    searchBox,
    nodeSearch((asked, until) => findNodes({ ...asked, trail: hasTrails }, until), reveal, signal),
  );
  const content = model.root.children.length
    ? [trail, trouble, notes.legend, view.element]
    : emptyState("No nodes", "This hierarchy has none at that time.");
  return { content, reveal };
}

/**
 * @param {Job} job
 * @param {Visit} visit
 */
export async function treeTab(job, { query, signal }) {
  const steps = job.steps.filter((report) => report.op === "expand");
  const report = steps.find(({ name }) => name === query.get("step")) ?? steps[steps.length - 1];
  /** @type {Record<string, string>} */
  const step = steps.length > 1 ? { step: report.name } : {};
  const options = job.spec.steps.find((/** @type {Settings} */ { name }) => name === report.name);
  const scope = new TreeScope(options, report, query, () => show(false));
  const nextSignal = latestOnly(signal);
  const searchBox = h("div", { class: "search" });
  const body = h("div", { class: "stack explorer" });
  const chosen = h("div", { class: "chosen" });
  let node = query.get("node");
  let remembering = 0;

  /** @param {string | null} id */
  function onNode(id) {
    node = id;
    // Browsers limit how often the address may change, and a held key would pass that.
    clearTimeout(remembering);
    remembering = setTimeout(() => {
      const place = { ...step, ...scope.query, ...(id !== null && { node: id }) };
      if (!signal.aborted) history.replaceState(null, "", jobLink(job.id, "tree", place));
    }, 300);
  }

  /** @param {boolean} isFirst */
  async function show(isFirst) {
    const current = nextSignal();
    try {
      await scope.listHierarchies((asked) =>
        json(jobPath(job.id, "nodes"), { query: { ...step, ...asked }, signal: current }),
      );
      const which = { ...step, ...scope.query };
      const tree = await explore({
        job,
        report,
        which,
        by: scope.by,
        searchBox,
        chosen,
        onNode,
        signal: current,
      });
      fill(body, tree.content);
      fill(chosen);
      if (!isFirst) onNode(node);
      if (node !== null) tree.reveal(node, isFirst);
    } catch (error) {
      if (!current.aborted)
        fill(
          body,
          failure(error, () => show(isFirst)),
        );
    }
  }

  const defects = await defectsOf(job, step, signal);
  await show(true);
  const stepLinks = steps.map(({ name }) => ({
    href: jobLink(job.id, "tree", { step: name }),
    text: name,
    isCurrent: name === report.name,
  }));
  return [
    steps.length > 1 && linkBar("Hierarchy", stepLinks, "chips"),
    h(
      "div",
      { class: "split" },
      h(
        "section",
        { class: "card stack explorer", "aria-label": "Tree" },
        h("header", {}, treeFigures(job, report, defects), searchBox),
        !scope.element.hidden &&
          h("small", {}, "These figures cover all of the step’s dates and hierarchies."),
        scope.element,
        body,
      ),
      h(
        "div",
        { class: "stack" },
        chosen,
        defects.cycleCard,
        card("Nodes by level", null, levelChart(report.summary)),
      ),
    ),
  ];
}
