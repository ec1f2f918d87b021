/** Links that save a reply of the API as a file. */
import { address, send } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { failure } from "./notices.js";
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

/**
 * @param {Blob} blob
 * @param {string} filename
 */
function save(blob, filename) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * A plain link streams to disk, but cannot carry a token or a body: with those the reply is fetched first.
 * @param {string} stem The file's name, without its extension.
 * @param {string[]} formats
 * @param {string} path
 * @param {import("../common/api.js").Call} call
 */
export function downloadLinks(stem, formats, path, call = {}) {
  const outcome = h("div", { class: "download-outcome" });
  const links = formats.map((format) => {
    const [label, extension] = FORMATS[format];
    const query = { ...call.query, format };
    const filename = `${stem}.${extension}`;

    /** @param {Event} event */
    async function fetchFirst(event) {
      if (!currentToken() && !call.body) return;
      event.preventDefault();
      fill(outcome);
      link.ariaBusy = "true";
      try {
        save(await (await send(path, { ...call, query })).blob(), filename);
      } catch (error) {
        fill(outcome, failure(error));
      }
      link.ariaBusy = "false";
    }

    const link = h(
      "a",
      {
        class: "button small download",
        href: address(path, query),
        download: filename,
        "aria-label": `Download ${stem} as ${label}`,
        onclick: fetchFirst,
      },
      label,
    );
    return link;
  });
  return [links, outcome];
}

/** @param {number | null} rows */
export function rowFormats(rows) {
  return (rows ?? 0) > MOST_SHEET_ROWS ? ["csv", "ndjson"] : ["csv", "xlsx", "ndjson"];
}
