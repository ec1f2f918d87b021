/** A scrolling tree that has elements only for the lines in view, and fetches children as they come into it. */
import { fill, h, uniqueId } from "../common/dom.js";
import { counted, number } from "../common/format.js";
import { Entry, Remainder } from "./tree-model.js";

const LINE_HEIGHT = 28;
const INDENT = 22;
const SPARE_LINES = 8;
/** Browsers refuse much taller elements; past this, a pixel of scrolling moves further than a pixel. */
const TALLEST = 8_000_000;

export class TreeView {
  /** @type {(Entry | Remainder)[]} */
  #lines = [];
  /** @type {Entry | null} */
  #selected = null;
  #selectedIndex = -1;
  #idPrefix = uniqueId();
  #sheet = h("div", { role: "none" });
  #model;
  #notes;
  #listeners;

  /**
   * @param {import("./tree-model.js").TreeModel} model
   * @param {import("./tree-notes.js").TreeNotes} notes
   * @param {{onSelect: (entry: Entry) => void, onError: (error: unknown) => void}} listeners
   */
  constructor(model, notes, listeners) {
    this.#model = model;
    this.#notes = notes;
    this.#listeners = listeners;
    this.element = h(
      "div",
      {
        class: "tree",
        role: "tree",
        "aria-label": "Hierarchy",
        tabindex: 0,
        style: { "--line": `${LINE_HEIGHT}px`, "--indent": `${INDENT}px` },
        onscroll: () => this.draw(),
        onkeydown: (/** @type {KeyboardEvent} */ event) => this.#onKey(event),
      },
      this.#sheet,
    );
    new ResizeObserver(() => this.draw()).observe(this.element);
    this.#update();
  }

  /**
   * Selects an entry that is not hidden, and scrolls to it.
   * @param {Entry} entry
   */
  show(entry) {
    this.#update();
    this.#select(this.#lines.indexOf(entry), this.element.clientHeight / 3);
  }

  get #scale() {
    const view = this.element.clientHeight;
    return Math.max(1, (this.#lines.length * LINE_HEIGHT - view) / (TALLEST - view));
  }

  /** How far down the lines the view starts, in pixels. */
  get #top() {
    return this.element.scrollTop * this.#scale;
  }

  set #top(pixels) {
    this.element.scrollTop = pixels / this.#scale;
  }

  /** Takes in a change of the model, and keeps the first line in view where it is. */
  #update() {
    const top = this.#top;
    const first = Math.floor(top / LINE_HEIGHT);
    const anchor = this.#lines[first];
    this.#lines = this.#model.lines();
    this.#selectedIndex = this.#selected ? this.#lines.indexOf(this.#selected) : -1;
    this.#sheet.style.height = `${Math.min(this.#lines.length * LINE_HEIGHT, TALLEST)}px`;
    const moved = this.#lines.indexOf(anchor);
    if (moved >= 0 && (moved !== first || this.#scale > 1)) this.#top = top + (moved - first) * LINE_HEIGHT;
    this.draw();
  }

  draw() {
    const top = this.#top;
    const first = Math.max(0, Math.floor(top / LINE_HEIGHT) - SPARE_LINES);
    const lines = this.#lines.slice(
      first,
      Math.ceil((top + this.element.clientHeight) / LINE_HEIGHT) + SPARE_LINES,
    );
    this.#notes.want(lines.flatMap((line) => (line instanceof Entry ? [line.id] : [])));
    // Indents take at most half the width: in a deep tree, the lines shift left together.
    const deepest = Math.max(...lines.map((line) => line.depth));
    const shift = Math.max(0, deepest - Math.floor(this.element.clientWidth / 2 / INDENT));
    fill(
      this.#sheet,
      lines.map((line, offset) => {
        const element =
          line instanceof Entry ? this.#entryLine(line, first + offset) : this.#remainderLine(line);
        element.style.top = `${this.element.scrollTop - top + (first + offset) * LINE_HEIGHT}px`;
        element.style.setProperty("--depth", String(Math.max(0, line.depth - shift)));
        return element;
      }),
    );
    if (this.#selected && lines.includes(this.#selected))
      this.element.setAttribute("aria-activedescendant", `${this.#idPrefix}-${this.#selectedIndex}`);
    else this.element.removeAttribute("aria-activedescendant");
  }

  /**
   * @param {Entry} entry
   * @param {number} index
   */
  #entryLine(entry, index) {
    /** @param {MouseEvent} event */
    const onclick = (event) => {
      const isOnTwig = event.target === twig;
      this.#select(index);
      if (isOnTwig || !entry.isOpen) this.#setOpen(entry, !entry.isOpen);
    };
    const twig = h("span", { class: "twig" });
    const isOutOfOrder = !entry.position && Boolean(entry.parent?.cursor);
    if (entry.isOpen && entry.cursor === undefined) this.#fetchMore(entry);
    return h(
      "div",
      {
        role: "treeitem",
        id: `${this.#idPrefix}-${index}`,
        "aria-level": entry.depth + 1,
        "aria-setsize": entry.parent?.childCount,
        "aria-posinset": entry.position || undefined,
        "aria-expanded": entry.childCount ? entry.isOpen : undefined,
        "aria-selected": entry === this.#selected,
        onclick,
      },
      twig,
      h("span", { class: "label" }, entry.label),
      entry.label !== entry.id && h("span", { class: "id" }, entry.id),
      isOutOfOrder && h("span", { class: "badge" }, "from further down"),
      this.#notes.changes(entry.id),
      entry.childCount > 0 &&
        h(
          "span",
          { class: "count", title: counted(entry.childCount, "child", "children") },
          number(entry.childCount),
        ),
      this.#notes.totals(entry.id),
    );
  }

  /** @param {Remainder} remainder */
  #remainderLine({ parent }) {
    // Below a deep node that was found, each of these that came to nothing would pull the next into view.
    const waits = parent.cursor === undefined && parent.pinned.length > 0;
    if (!waits) this.#fetchMore(parent);
    return h(
      "div",
      { class: "remainder", role: "none", onclick: () => this.#fetchMore(parent) },
      waits ? `Look for other children of ${parent.label}` : "Loading…",
    );
  }

  /** @param {Entry} parent */
  #fetchMore(parent) {
    if (!parent.fetching) this.#model.fetchMore(parent).then(() => this.#update(), this.#listeners.onError);
  }

  /**
   * @param {Entry} entry
   * @param {boolean} isOpen
   */
  #setOpen(entry, isOpen) {
    if (!entry.childCount) return;
    entry.isOpen = isOpen;
    this.#update();
  }

  /**
   * @param {number} index Of a line; a remainder stands for the entry above it.
   * @param {number} margin Pixels to keep in view on both sides.
   */
  #select(index, margin = 0) {
    index = Math.max(0, Math.min(index, this.#lines.length - 1));
    while (this.#lines[index] instanceof Remainder) index--;
    const entry = this.#lines[index];
    if (!(entry instanceof Entry)) return;
    const least = (index + 1) * LINE_HEIGHT + margin - this.element.clientHeight;
    this.#top = Math.min(Math.max(this.#top, least), index * LINE_HEIGHT - margin);
    this.#selected = entry;
    this.#selectedIndex = index;
    this.draw();
    this.#listeners.onSelect(entry);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const entry = this.#selected;
    const index = this.#selectedIndex;
    const page = Math.floor(this.element.clientHeight / LINE_HEIGHT) - 1;
    const toggle = () => entry && this.#setOpen(entry, !entry.isOpen);
    /** @type {Record<string, () => unknown>} */
    const actions = {
      ArrowDown: () => this.#select(index + 1),
      ArrowUp: () => this.#select(index - 1),
      PageDown: () => this.#select(index + page),
      PageUp: () => this.#select(index - page),
      Home: () => this.#select(0),
      End: () => this.#select(Infinity),
      ArrowRight: () => (entry?.isOpen ? this.#select(index + 1) : toggle()),
      ArrowLeft: () =>
        entry?.isOpen ? toggle() : entry?.parent?.parent && this.#select(this.#lines.indexOf(entry.parent)),
      Enter: toggle,
      " ": toggle,
    };
    if (!(event.key in actions) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key]();
  }
}
