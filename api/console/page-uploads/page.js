/** The files that the daemon keeps, newest first. */
import { json, send } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { h } from "../common/dom.js";
import { moment, size } from "../common/format.js";
import { emptyState, showFailure } from "../widgets/notices.js";
import { paged, table } from "../widgets/tables.js";
import { pageHeading } from "../widgets/widgets.js";

const PAGE_SIZE = 50;
const COLUMNS = [
  { title: "File", look: "data" },
  { title: "Id", look: "data" },
  { title: "Uploaded", look: "data" },
  { title: "Size", look: "data numeric" },
  { title: "", look: "numeric" },
];

/** @param {Visit} visit */
export async function uploadsPage({ signal }) {
  const refusal = h("div");
  showCommand("/v1/uploads");

  /** @param {Upload} upload */
  function cells({ id, filename, created_at, size: bytes }) {
    const name = filename ?? "Unnamed";
    const button = h("button", { class: "small", "aria-label": `Remove ${name}`, onclick: remove }, "Remove");
    async function remove() {
      if (!confirm(`Remove ${name}? Jobs that read it keep their results, but cannot be run again.`)) return;
      try {
        await send(`/v1/uploads/${id}`, { method: "DELETE", signal });
        button.closest("tr")?.remove();
      } catch (error) {
        showFailure(refusal, error);
      }
    }
    return [name, h("code", { class: "muted bare" }, id), moment(created_at), size(bytes), button];
  }

  /** @type {(cursor: string | null) => Promise<{uploads: Upload[], next_cursor: string | null}>} */
  const load = (cursor) => json("/v1/uploads", { query: { cursor, limit: PAGE_SIZE }, signal });
  return [
    pageHeading("Uploads", "The files that jobs and drafts read, newest first."),
    refusal,
    await paged("uploads", load, ({ uploads }) =>
      uploads.length
        ? h("div", { class: "card flush" }, table("Uploads", COLUMNS, uploads.map(cells)))
        : emptyState("No uploads", "A file that you drop is kept here."),
    ),
  ];
}
