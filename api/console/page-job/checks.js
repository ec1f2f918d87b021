/** The rows that break the rules of a job's `check` steps. */
import { jobPath, json } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { downloadLinks, ROW_FORMATS, stemOf } from "../widgets/download.js";
import { counted } from "../common/format.js";
import { placeName } from "../results/sources.js";
import { deferred } from "../widgets/notices.js";
import { cellValue, paged, table } from "../widgets/tables.js";
import { badge, card } from "../widgets/widgets.js";

const PAGE_SIZE = 100;
const OWN_COLUMNS = ["rule", "source", "row"];

/**
 * The outputs that list some failures. A failed job has them even if its spec stores none.
 * @param {Job} job
 */
export function failureOutputs(job) {
  return Object.entries(job.outputs).filter(
    ([, { url, rows, columns }]) =>
      url && rows && OWN_COLUMNS.every((name, index) => columns[index]?.name === name),
  );
}

/**
 * @param {Job} job
 * @param {RowPage} page
 */
function failureTable(job, { columns, rows }) {
  const others = columns.slice(OWN_COLUMNS.length).map(({ name }) => name);
  return table(
    "Failed checks",
    ["Rule", "Source", ...others].map((title) => ({ title, look: "data" })),
    rows.map((row) => [
      badge(row.rule, "bad"),
      placeName(job, row),
      ...others.map((name) => cellValue(row[name])),
    ]),
  );
}

/**
 * @param {Job} job
 * @param {Visit} visit
 */
export function checksTab(job, { signal }) {
  const outputs = failureOutputs(job);
  showCommand(jobPath(job.id, "outputs", outputs[0][0]));
  return outputs.map(([name, { rows }]) => {
    const path = jobPath(job.id, "outputs", name);
    /** @type {(cursor: string | null) => Promise<RowPage>} */
    const load = (cursor) => json(path, { query: { cursor, limit: PAGE_SIZE }, signal });
    return card(
      [name, badge(counted(rows ?? 0, "row"))],
      downloadLinks({ what: name, of: stemOf(job), formats: ROW_FORMATS, path, rows }),
      deferred(() => paged(name, load, (page) => failureTable(job, page))),
    );
  });
}
