/** Tables, and paging through the API's lists. */
import { ApiError } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { clip, number } from "../common/format.js";
import { failure } from "./notices.js";

const NUMERIC_TYPES = ["integer", "decimal", "float"];
const MOST_COLUMNS = 200;
const MOST_CHARACTERS = 400;

/**
 * @param {string} label
 * @param {{title: Child, look?: string}[]} columns `look` is a class for the column's cells.
 * @param {Child[][]} rows
 */
export function table(label, columns, rows) {
  return h(
    "div",
    { class: "table", role: "region", "aria-label": label, tabindex: 0 },
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          columns.map(({ title, look }) => h("th", { scope: "col", class: look }, title)),
        ),
      ),
      h(
        "tbody",
        {},
        rows.map((cells) =>
          h(
            "tr",
            {},
            cells.map((cell, index) => h("td", { class: columns[index].look }, cell)),
          ),
        ),
      ),
    ),
  );
}

/** @param {unknown} value */
export function cellValue(value) {
  return value === null ? h("span", { class: "null" }, "null") : clip(String(value), MOST_CHARACTERS);
}

/**
 * Rows of the user's data.
 * @param {string} label
 * @param {Column[]} columns
 * @param {Row[]} rows
 * @param {Map<string, string>} roles What to mark columns as, by their names.
 */
export function dataTable(label, columns, rows, roles = new Map()) {
  const shown = columns.slice(0, MOST_COLUMNS);
  const headings = shown.map(({ name, type }) => ({
    title: [name, h("small", {}, roles.has(name) && h("b", {}, roles.get(name)), type)],
    look: `data ${NUMERIC_TYPES.includes(type) ? "numeric" : ""} ${roles.has(name) ? "marked" : ""}`,
  }));
  return [
    table(
      label,
      headings,
      rows.map((row) => shown.map(({ name }) => cellValue(row[name]))),
    ),
    shown.length < columns.length &&
      h("p", { class: "muted" }, `The first ${MOST_COLUMNS} of ${number(columns.length)} columns.`),
  ];
}

/**
 * One page of a list at a time, with buttons for the pages before and after it. The browser's history keeps the
 * place, for Back and for a reload.
 * @template {{next_cursor: string | null}} Page
 * @param {string} name Tells it from the other lists on the page.
 * @param {(cursor: string | null) => Promise<Page>} load
 * @param {(page: Page) => Child} render
 * @param {{signal: AbortSignal, milliseconds: number}} [refresh] For a list that changes by itself.
 */
export async function paged(name, load, render, refresh) {
  /** @type {(string | null)[]} */
  const cursors = history.state?.[name] ?? [null];
  const start = location.hash;
  let current = 0;
  let shown = "";
  let needsToken = false;
  const content = h("div", { class: "stack" });
  const position = h("span", { class: "muted", role: "status" });
  const previous = h("button", { class: "small", onclick: () => turn(current - 1) }, "Previous");
  const next = h("button", { class: "small", onclick: () => turn(current + 1) }, "Next");
  const controls = h("div", { class: "row pager" }, position, previous, next);

  /** @param {(string | null)[] | null} place */
  function keepPlace(place) {
    if (location.hash === start) history.replaceState({ ...history.state, [name]: place }, "");
  }

  /** @param {number} index */
  async function show(index) {
    current = index;
    const page = await load(cursors[index]);
    if (index !== current || JSON.stringify(page) === shown) return;
    shown = JSON.stringify(page);
    needsToken = false;
    keepPlace(cursors.slice(0, index + 1));
    cursors[index + 1] = page.next_cursor;
    previous.disabled = index === 0;
    next.disabled = !page.next_cursor;
    controls.hidden = previous.disabled && next.disabled;
    position.textContent = `Page ${index + 1}`;
    fill(content, render(page));
  }

  /** @param {number} index */
  function turn(index) {
    return show(index).catch((error) => {
      shown = "";
      needsToken = error instanceof ApiError && error.problem.status === 401;
      fill(
        content,
        failure(error, () => turn(index)),
      );
    });
  }

  async function keepFresh() {
    while (refresh && !refresh.signal.aborted) {
      await new Promise((resolve) => setTimeout(resolve, refresh.milliseconds));
      if (!needsToken && !document.hidden && !content.contains(document.activeElement)) await turn(current);
    }
  }

  // If the place cannot be reached any more, Try again starts from the top.
  keepPlace(null);
  await show(cursors.length - 1);
  keepFresh();
  return [content, controls];
}
