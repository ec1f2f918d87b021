/** What the job's roll-ups and diffs say of the nodes in the tree. It is fetched for the lines that are in view. */
import { h } from "../common/dom.js";
import { rowsOfNodes, storedPath } from "./node-rows.js";
import { dataTable } from "../widgets/tables.js";
import { badge } from "../widgets/widgets.js";

const PAUSE_MILLISECONDS = 80;
const MOST_TOTALS_IN_A_LINE = 2;
/** @type {Record<string, string>} */
const TONES = { added: "good", removed: "bad", moved: "caution", changed: "busy" };

/** @typedef {{step: Settings, path: string, rows: Map<string, Row[]>}} Source */

/**
 * The steps about this hierarchy whose rows are stored.
 * @param {Job} job
 * @param {string} hierarchy
 * @returns {Source[]}
 */
function sourcesOf(job, hierarchy) {
  return job.spec.steps.flatMap((/** @type {Settings} */ step) => {
    const about = { rollup: [step.hierarchy], diff: [step.before, step.after] }[String(step.op)];
    const path = about?.includes(hierarchy) && storedPath(job, step.name, "result");
    return path ? [{ step, path, rows: new Map() }] : [];
  });
}

/**
 * A roll-up with a `by` of its own has several rows for a node, which only the node's card has room for.
 * @param {Settings} step
 * @returns {string[]}
 */
function measuresInLines(step) {
  if (step.op !== "rollup" || step.by?.length) return [];
  return [step.measures]
    .flat()
    .map(({ name }) => name)
    .slice(0, MOST_TOTALS_IN_A_LINE);
}

export class TreeNotes {
  #asked = new Set();
  #timer = 0;
  #job;
  #sources;
  #context;

  /**
   * @param {Job} job
   * @param {string} hierarchy An `expand` step.
   * @param {{by: Row, signal: AbortSignal, onArrival: () => void, onError: (error: unknown) => void}} context
   */
  constructor(job, hierarchy, context) {
    this.#job = job;
    this.#sources = sourcesOf(job, hierarchy);
    this.#context = context;
  }

  /** Says what the figures at the right of the lines are. */
  get legend() {
    const names = this.#sources.flatMap(({ step }) => measuresInLines(step));
    const span = this.#sources.some(({ step }) => step.at) ? " over all time" : "";
    return names.length > 0 && h("small", { class: "numeric" }, `Rolled up${span}: ${names.join(", ")}`);
  }

  /** @param {string[]} ids */
  async #fetch(ids) {
    const { by, signal } = this.#context;
    const isChosen = (/** @type {Row} */ row) =>
      Object.keys(by).every((name) => String(row[name]) === String(by[name]));
    for (const { path, rows } of this.#sources) {
      const missing = ids.filter((id) => !rows.has(id));
      const found = await rowsOfNodes(path, missing, { signal });
      for (const id of missing) rows.set(id, found.get(id)?.filter(isChosen) ?? []);
    }
  }

  /**
   * Fetches these nodes' rows, if they are still the ones in view after a pause.
   * @param {string[]} ids
   */
  want(ids) {
    const missing = ids.filter((id) => !this.#asked.has(id));
    clearTimeout(this.#timer);
    if (!missing.length || !this.#sources.length) return;
    this.#timer = setTimeout(() => {
      for (const id of missing) this.#asked.add(id);
      this.#fetch(missing).then(this.#context.onArrival, this.#context.onError);
    }, PAUSE_MILLISECONDS);
  }

  /** @param {string} id */
  changes(id) {
    const rows = this.#sources.flatMap((source) => (source.step.op === "diff" && source.rows.get(id)) || []);
    return [...new Set(rows.map((row) => row.change))].map((change) => badge(change, TONES[change]));
  }

  /** @param {string} id */
  totals(id) {
    return this.#sources.flatMap(({ step, rows }) =>
      measuresInLines(step).map((name) =>
        h("span", { class: "total", title: name }, String(rows.get(id)?.[0]?.[name] ?? "")),
      ),
    );
  }

  /**
   * All of a node's rows, for its card.
   * @param {string} id
   */
  async tables(id) {
    await this.#fetch([id]);
    return this.#sources.map(({ step, rows }) => {
      const found = rows.get(id) ?? [];
      const columns = this.#job.steps.find(({ name }) => name === step.name)?.columns ?? [];
      const shown = columns.filter(
        ({ name }) => name !== "node_id" && found.some((row) => row[name] !== null),
      );
      return shown.length > 0 && h("div", { class: "sample" }, dataTable(step.name, shown, found));
    });
  }
}
