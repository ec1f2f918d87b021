/** Finding what a job's outputs hold about some nodes. */
import { jobPath, json } from "../common/api.js";
import { h } from "../common/dom.js";

/** Keeps a request's address well below what a proxy allows. */
const MOST_LIST_CHARACTERS = 4000;

/**
 * The route of the output that stores a step's port, if one does.
 * @param {Job} job
 * @param {string} step
 * @param {string} port The step's first, which its name alone stands for.
 */
export function storedPath(job, step, port) {
  const outputs = job.spec.outputs ?? { [port]: job.spec.steps.at(-1).name };
  const name = Object.keys(outputs).find(
    (key) => [step, `${step}.${port}`].includes(outputs[key].from ?? outputs[key]) && job.outputs[key]?.url,
  );
  return name && jobPath(job.id, "outputs", name);
}

/**
 * The rows with these values in `node_id`, by that value.
 * @param {string} path
 * @param {Iterable<string>} ids
 * @param {{query?: Query, signal: AbortSignal}} call
 * @returns {Promise<Map<string, Row[]>>}
 */
export async function rowsOfNodes(path, ids, { query, signal }) {
  /** @type {string[][]} */
  const lists = [];
  let room = 0;
  for (const id of new Set(ids)) {
    const literal = `'${id.replaceAll("'", "''")}'`;
    const length = encodeURIComponent(`${literal},`).length + 4;
    if (length > room) {
      lists.push([]);
      room = MOST_LIST_CHARACTERS;
    }
    lists[lists.length - 1].push(literal);
    room -= length;
  }
  const rows = [];
  for (const list of lists) {
    const where = `node_id::text IN (${list})`;
    rows.push((await json(path, { query: { ...query, where, limit: 10_000 }, signal })).rows);
  }
  return Map.groupBy(rows.flat(), (row) => String(row.node_id));
}

/**
 * @param {string | null} id
 * @param {unknown} label
 */
export function labelled(id, label) {
  const hasLabel = label !== undefined && label !== null && String(label) !== id;
  return hasLabel ? [String(label), " ", h("span", { class: "id" }, id)] : id;
}
