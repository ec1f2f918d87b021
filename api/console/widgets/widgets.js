/** Small pieces that several pages use. */
import { h } from "../common/dom.js";

/**
 * @param {string} title
 * @param {Child} subtitle
 * @param {Child[]} actions
 */
export function pageHeading(title, subtitle, ...actions) {
  document.title = `${title} · Espalier`;
  return h(
    "header",
    { class: "heading" },
    h("div", {}, h("h1", {}, title), h("p", { class: "muted" }, subtitle)),
    h("div", { class: "row" }, actions),
  );
}

/**
 * @param {Child} title
 * @param {Child} aside Goes beside the title.
 * @param {Child[]} content
 */
export function card(title, aside, ...content) {
  return h(
    "section",
    { class: "card stack" },
    h("header", {}, h("h2", {}, title), h("div", { class: "row muted" }, aside)),
    content,
  );
}

/**
 * @param {Child} text
 * @param {string} tone A class in widgets.css.
 */
export function badge(text, tone = "") {
  return h("span", { class: `badge ${tone}` }, text);
}

/**
 * @param {string} text
 * @param {string} what
 */
export function copyButton(text, what) {
  const button = h("button", { class: "quiet small", "aria-label": `Copy ${what}`, onclick: copy }, "Copy");
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      // Over plain HTTP, only localhost has a clipboard.
      getSelection()?.selectAllChildren(button.previousElementSibling ?? button);
      button.textContent = "Press Ctrl+C";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  }
  return button;
}

/**
 * Our own documentation, in which backticks mark code.
 * @param {string} text
 */
export function prose(text = "") {
  return text.split("`").map((piece, index) => (index % 2 ? h("code", {}, piece) : piece));
}

/**
 * Links of which one is the current view.
 * @param {string} label
 * @param {{href: string, text: Child, isCurrent: boolean}[]} links
 * @param {"tabs" | "chips" | "menu"} look
 */
export function linkBar(label, links, look) {
  return h(
    "nav",
    { class: look, "aria-label": label },
    links.map(({ href, text, isCurrent }) =>
      h("a", { href, "aria-current": isCurrent ? "page" : undefined }, text),
    ),
  );
}

/**
 * Pairs of a name and a value.
 * @param {[Child, Child][]} pairs
 */
export function facts(pairs, look = "facts") {
  return h(
    "dl",
    { class: look },
    pairs.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );
}

/**
 * Takes files that are dropped anywhere on the page, or chosen with the mouse or keyboard.
 * @param {{onFiles: (files: File[]) => void, signal: AbortSignal, multiple?: boolean}} options
 * @param {Child[]} content
 */
export function dropZone({ onFiles, signal, multiple = false }, ...content) {
  const input = h("input", { type: "file", class: "unseen", multiple, onchange: () => take(input.files) });
  const zone = h("label", { class: "drop" }, input, content);

  /** @param {FileList | null | undefined} list */
  function take(list) {
    const files = [...(list ?? [])];
    input.value = "";
    if (files.length) onFiles(files);
  }

  /** @param {DragEvent} event */
  function onDrag(event) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer.files);
  }

  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"]))
    addEventListener(type, onDrag, { signal });
  return zone;
}

/** @type {typeof dropZone} The same, in the shape of a button. */
export const dropButton = (options, ...content) =>
  Object.assign(dropZone(options, ...content), { className: "button" });
