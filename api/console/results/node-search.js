/** A search box that lists matching nodes as the user types. */
import { fill, h, uniqueId } from "../common/dom.js";
import { counted } from "../common/format.js";
import { failure, latestOnly } from "../widgets/notices.js";

const MOST_MATCHES = 20;
const PAUSE_MILLISECONDS = 150;

/**
 * What tells a match from others of its name.
 * @param {Row} match
 */
function whereabouts({ node_id, label, parent_id, trail }) {
  const parent = trail?.at(-2)?.label ?? parent_id;
  return [
    label !== null && label !== node_id && `${node_id} · `,
    parent === null ? "a top" : `under ${parent}`,
  ];
}

/**
 * @param {(query: Query, signal: AbortSignal) => Promise<RowPage>} findNodes
 * @param {(id: string) => void} onChoose
 * @param {AbortSignal} signal
 */
export function nodeSearch(findNodes, onChoose, signal) {
  /** @type {Row[]} */
  let matches = [];
  let active = 0;
  /** @type {(() => void) | null} Fetches the next matches, while there are any. */
  let fetchMore = null;
  const nextSignal = latestOnly(signal);
  const list = h("ul", { role: "listbox", id: uniqueId(), "aria-label": "Matching nodes", tabindex: -1 });
  const status = h("div", { class: "muted", role: "status" });
  // Pressing the mouse here must not take the focus from the box, which would close the list before the click.
  const popup = h(
    "div",
    { class: "popup", hidden: true, onmousedown: (/** @type {Event} */ event) => event.preventDefault() },
    list,
    status,
  );
  const input = h("input", {
    type: "search",
    role: "combobox",
    placeholder: "Find a node  ( / )",
    "aria-label": "Find a node",
    "aria-controls": list.id,
    "aria-expanded": false,
    "aria-keyshortcuts": "/",
    autocomplete: "off",
    oninput: search,
    onkeydown: onKey,
    onblur: close,
  });

  function close() {
    nextSignal();
    matches = [];
    popup.hidden = true;
    input.ariaExpanded = "false";
    input.removeAttribute("aria-activedescendant");
  }

  /** @param {Row} match */
  function choose(match) {
    close();
    onChoose(match.node_id);
  }

  function draw() {
    fill(
      list,
      matches.map((match, index) =>
        h(
          "li",
          {
            role: "option",
            id: `${list.id}-${index}`,
            "aria-selected": index === active,
            onclick: () => choose(match),
          },
          h("span", { class: "label" }, String(match.label ?? match.node_id)),
          h("span", { class: "id" }, whereabouts(match)),
        ),
      ),
    );
    popup.hidden = false;
    input.ariaExpanded = "true";
    if (matches.length) input.setAttribute("aria-activedescendant", `${list.id}-${active}`);
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  async function search() {
    const text = input.value.trim();
    if (!text) return close();
    const current = nextSignal();
    matches = [];
    active = 0;
    fetchMore = null;
    fill(status, "Searching…");
    draw();
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MILLISECONDS));
    await addMatches({ search: text, limit: MOST_MATCHES }, current);
  }

  /**
   * @param {Query} query
   * @param {AbortSignal} current
   */
  async function addMatches(query, current) {
    fetchMore = null;
    try {
      const { rows, total, next_cursor: cursor } = await findNodes(query, current);
      active = matches.length;
      matches = [...matches, ...rows];
      if (cursor) fetchMore = () => addMatches({ ...query, cursor }, current);
      fill(
        status,
        matches.length
          ? [
              cursor && `The first ${matches.length} of `,
              counted(total ?? matches.length, "match", "matches"),
            ]
          : "No match. A node that no root leads to is under Problems.",
        cursor && [
          " · ",
          h("button", { class: "link", tabindex: -1, onclick: () => fetchMore?.() }, "Show more"),
        ],
      );
      draw();
    } catch (error) {
      if (!current.aborted) fill(status, failure(error));
    }
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") close();
    else if (popup.hidden && (step || event.key === "Enter")) search();
    else if (event.key === "Enter" && matches.length) choose(matches[active]);
    else if (step === 1 && active === matches.length - 1 && fetchMore) fetchMore();
    else if (step && matches.length) {
      event.preventDefault();
      active = (active + step + matches.length) % matches.length;
      draw();
    }
  }

  addEventListener(
    "keydown",
    (event) => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      input.select();
      input.focus();
    },
    { signal },
  );
  return [input, popup];
}
