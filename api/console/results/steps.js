/** What each step of a job did. */
import { h } from "../common/dom.js";
import { clip, counted, duration, number, prettyJson, words } from "../common/format.js";
import { emptyState } from "../widgets/notices.js";
import { dataTable } from "../widgets/tables.js";
import { badge, card, facts } from "../widgets/widgets.js";

/**
 * A summary's figures, with those of nested objects under longer names.
 * @param {Settings} summary
 * @returns {[string, string][]}
 */
function figures(summary, prefix = "") {
  return Object.entries(summary).flatMap(([key, value]) => {
    if (key === "levels" || key === "instants") return []; // The tree's tab draws them.
    if (value?.constructor === Object) return figures(value, `${prefix}${key} `);
    if (value === null || value.length === 0) return [];
    const text =
      typeof value === "number"
        ? number(value)
        : Array.isArray(value)
          ? JSON.stringify(value)
          : String(value);
    return [[words(prefix + key), clip(text, 200)]];
  });
}

/** @param {Job} job */
export function stepReports(job) {
  return job.steps.map((step) =>
    card(
      [step.name, badge(step.op)],
      [step.rows !== null && `${counted(step.rows, "row")} · `, duration(step.seconds)],
      facts([...figures(step.guesses ?? {}, "guessed "), ...figures(step.summary)], "facts inline"),
      step.sample
        ? h("div", { class: "sample" }, dataTable(`First rows of ${step.name}`, step.columns, step.sample))
        : h(
            "p",
            { class: "row" },
            step.columns.map((column) => h("code", { title: column.type }, column.name)),
          ),
    ),
  );
}

/** @param {Job} job */
export function stepsTab(job) {
  return h(
    "div",
    { class: "split even" },
    h(
      "div",
      { class: "stack" },
      job.steps.length ? stepReports(job) : emptyState("No step finished", "The job ended before that."),
    ),
    card("Spec", "With every guess filled in", h("pre", { tabindex: 0 }, prettyJson(job.spec))),
  );
}
