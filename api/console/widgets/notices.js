/** Errors, warnings, and the states of a view that is loading or has nothing to show. */
import { ApiError } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { capitalised, number, words } from "../common/format.js";

/** @type {[RegExp, string][]} Routes that the daemon's hints name, and what the console has in their place. */
const ROUTES = [
  [/([Tt]he) job's \/problems/, "$1 Problems tab"],
  [/([Tt]he) job's \/cycles/, "$1 Cycles tab"],
  [/(?<= )\/problems\b/, "the Problems tab"],
  [/(?<= )\/cycles\b/, "the Cycles tab"],
  [/Try \/nodes\?search=/, "Try the search box"],
  [/Give the id that POST \/v1\/uploads returned/, "Drop the file again"],
  [/GET \/v1\/(uploads|specs|jobs) lists them/, "The page of $1 lists them"],
];

/** @param {string} hint */
function withoutRoutes(hint) {
  return ROUTES.reduce((text, [route, part]) => text.replace(route, part), hint);
}

/** @param {Problem} problem */
function place({ step, location = {}, pointer }) {
  const unit = /\.(csv|tsv|txt|ndjson|jsonl)$/i.test(location.file ?? "") && !location.sheet ? "line" : "row";
  const parts = [
    step && `step ${step}`,
    location.file,
    location.sheet && `sheet ${location.sheet}`,
    location.row && `${unit} ${location.row}`,
    location.column && `column ${location.column}`,
    pointer,
  ];
  return parts.filter(Boolean).join(" · ");
}

/**
 * @param {Problem} problem
 * @returns {Child}
 */
function explain(problem) {
  return [
    h(
      "p",
      { class: "detail" },
      capitalised(problem.detail),
      problem.more && ` (and ${number(problem.more)} more like it)`,
    ),
    problem.hint && h("p", {}, withoutRoutes(problem.hint)),
    problem.errors &&
      h(
        "ul",
        {},
        problem.errors.map((item) => h("li", {}, explain(item))),
      ),
    place(problem) && h("p", { class: "place" }, place(problem)),
  ];
}

/**
 * @param {Problem} problem
 * @param {Child} [action]
 */
export function errorNotice(problem, action) {
  return h(
    "div",
    { class: "notice error", role: "alert" },
    h("strong", {}, problem.code ? words(problem.code) : problem.title),
    explain(problem),
    action,
  );
}

/** @param {Problem} warning */
export function warningNotice(warning) {
  return h("div", { class: "notice warning" }, explain(warning));
}

/**
 * More than two are folded away.
 * @param {Problem[]} warnings
 */
export function warningNotices(warnings) {
  if (warnings.length <= 2) return warnings.map(warningNotice);
  return h(
    "details",
    { class: "notice warning" },
    h("summary", {}, `${number(warnings.length)} warnings`),
    h(
      "ul",
      {},
      warnings.map((warning) => h("li", {}, explain(warning))),
    ),
  );
}

/**
 * What to show for something thrown: nothing if the user has only moved on.
 * @param {unknown} error
 * @param {() => void} [retry]
 */
export function failure(error, retry) {
  if (error instanceof DOMException && error.name === "AbortError") return null;
  if (error instanceof ApiError)
    return errorNotice(error.problem, retry && h("button", { onclick: retry }, "Try again"));
  reportError(error);
  return errorNotice({ title: "A fault in the console", detail: String(error) });
}

/**
 * Shows why something that the user asked for has failed, and scrolls to it.
 * @param {HTMLElement} holder
 * @param {unknown} error
 */
export function showFailure(holder, error) {
  fill(holder, failure(error));
  holder.firstElementChild?.scrollIntoView({ block: "nearest" });
}

/**
 * @param {string} title
 * @param {Child[]} advice
 */
export function emptyState(title, ...advice) {
  return h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, advice));
}

export function loading(text = "Loading…") {
  return h("p", { class: "loading", role: "status" }, text);
}

/**
 * An element that fills itself with what `load` gives, or with its error.
 * @param {() => Child | Promise<Child>} load
 */
export function deferred(load) {
  const element = h("div", { class: "stack" });
  async function start() {
    fill(element, loading());
    try {
      fill(element, await load());
    } catch (error) {
      fill(element, failure(error, start));
    }
  }
  start();
  return element;
}

/**
 * For work that newer work replaces: each call of the result aborts the signal that the last one gave.
 * @param {AbortSignal} outer
 */
export function latestOnly(outer) {
  let controller = new AbortController();
  return () => {
    controller.abort();
    controller = new AbortController();
    return AbortSignal.any([outer, controller.signal]);
  };
}
