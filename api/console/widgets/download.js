/** Links that save a reply of the API as a file. */
import { address, send } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { number } from "../common/format.js";
import { showFailure } from "./notices.js";
import { currentToken } from "../common/token.js";

/** @type {Record<string, [label: string, extension: string]>} */
const FORMATS = {
  csv: ["CSV", "csv"],
  xlsx: ["Excel", "xlsx"],
  ndjson: ["NDJSON", "ndjson"],
  mermaid: ["Mermaid", "mmd"],
  dot: ["Graphviz", "dot"],
  openlineage: ["OpenLineage", "json"],
};
const MOST_SHEET_ROWS = 1_048_575;

/** Past this many rows a file is streamed to disk, where it can be, and the daemon names it. */
const MOST_GATHERED_ROWS = 2_000_000;

export const ROW_FORMATS = ["csv", "xlsx", "ndjson"];

/**
 * @typedef {object} Download
 * @property {string} what Such as "closure".
 * @property {string} of The job or workflow, which starts the file's name.
 * @property {string[]} formats
 * @property {string} path
 * @property {import("../common/api.js").Call} [call]
 * @property {number | null} [rows] At most.
 */

/**
 * @param {string} href
 * @param {string} filename
 */
function save(href, filename) {
  h("a", { href, download: filename }).click();
}

/**
 * A plain link shows no refusal, and carries no token or body. So the reply is fetched first, or if it is very
 * large, its first row.
 * @param {Download} download
 * @param {string} format
 */
async function fetchAndSave({ what, of, path, call = {}, rows }, format) {
  const query = { ...call.query, format };
  const filename = `${of}-${what}.${FORMATS[format][1]}`;
  if (Number(rows) > MOST_GATHERED_ROWS && !currentToken()) {
    await send(path, { query: { ...call.query, limit: 1 } });
    return save(address(path, query), filename);
  }
  const href = URL.createObjectURL(await (await send(path, { ...call, query })).blob());
  save(href, filename);
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {Download} download */
export function downloadLinks(download) {
  const outcome = h("div", { class: "download-outcome" });
  const links = download.formats.map((format) => {
    const [label] = FORMATS[format];
    if (format === "xlsx" && Number(download.rows) > MOST_SHEET_ROWS)
      return h("small", {}, `Too long for Excel, which holds ${number(MOST_SHEET_ROWS)} rows`);

    /** @param {Event} event */
    async function onclick(event) {
      event.preventDefault();
      fill(outcome);
      link.ariaBusy = "true";
      await fetchAndSave(download, format).catch((error) => showFailure(outcome, error));
      link.ariaBusy = "false";
    }

    const link = h(
      "a",
      {
        class: "button small download",
        href: address(download.path, { ...download.call?.query, format }),
        "aria-label": `Download ${download.what} as ${label}`,
        onclick,
      },
      label,
    );
    return link;
  });
  return [links, outcome];
}

/**
 * What the names of a job's downloads start with.
 * @param {Job} job
 */
export function stemOf(job) {
  return job.name ?? job.id.slice(0, 8);
}
