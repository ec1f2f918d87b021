/** A job's outputs: their rows, their downloads and their names in SQL. */
import { jobPath, json } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { h } from "../common/dom.js";
import { downloadLinks, ROW_FORMATS, stemOf } from "../widgets/download.js";
import { counted } from "../common/format.js";
import { deferred } from "../widgets/notices.js";
import { dataTable, paged } from "../widgets/tables.js";
import { card, copyButton } from "../widgets/widgets.js";

const PAGE_SIZE = 8;

/**
 * @param {string} name
 * @param {Output} output
 */
function sqlNames(name, { relation, published, columns }) {
  const renamed = columns.filter((column) => column.sql_name);
  return [
    relation &&
      h(
        "p",
        { class: "row" },
        h("span", { class: "muted" }, "In SQL"),
        h("code", {}, relation),
        copyButton(relation, `the SQL name of ${name}`),
      ),
    published &&
      h(
        "p",
        {},
        `Published as the ${published.as} `,
        h("code", {}, published.table),
        " on ",
        h("code", {}, published.connection),
        ` (${published.mode}).`,
      ),
    renamed.map((column) =>
      h("p", { class: "muted" }, `In SQL, “${column.name}” is `, h("code", {}, column.sql_name), "."),
    ),
  ];
}

/**
 * @param {Job} job
 * @param {Visit} visit
 */
export function outputsTab(job, { signal }) {
  const names = Object.keys(job.outputs);
  showCommand(jobPath(job.id, "outputs", names.includes("closure") ? "closure" : names[0]), {
    query: { format: "csv" },
  });
  return Object.entries(job.outputs).map(([name, output]) => {
    const path = jobPath(job.id, "outputs", name);
    /** @type {(cursor: string | null) => Promise<RowPage>} */
    const load = (cursor) => json(path, { query: { cursor, limit: PAGE_SIZE }, signal });
    return card(
      [name, output.rows !== null && h("small", {}, counted(output.rows, "row"))],
      output.url &&
        downloadLinks({ what: name, of: stemOf(job), formats: ROW_FORMATS, path, rows: output.rows }),
      sqlNames(name, output),
      output.url && deferred(() => paged(name, load, (page) => dataTable(name, page.columns, page.rows))),
    );
  });
}
