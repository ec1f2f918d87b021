/** The choices that would let a blocked job through. Each opens the editor on the spec with that choice made. */
import { parseJson } from "../common/api.js";
import { h } from "../common/dom.js";
import { prettyJson } from "../common/format.js";
import { editSpec } from "../page-spec/drafts.js";

/** @type {[code: string, option: string, value: unknown, text: string][]} One is offered if the hint names it. */
const REMEDIES = [
  ["hierarchy_problems", "orphans", "root", "Make the orphans tops"],
  ["hierarchy_problems", "orphans", "drop", "Leave the orphans out"],
  ["hierarchy_problems", "loops", "cut", "Cut the loops"],
  ["hierarchy_problems", "fail_on", [], "Accept the hierarchy as it is"],
  ["unmatched_facts", "on_unmatched", "ignore", "Leave those facts out"],
  ["counted_twice", "facts_at", "leaves", "Count only the leaves’ facts"],
  ["target_exists", "mode", "replace", "Replace the table’s rows"],
  ["target_exists", "mode", "append", "Add to the table’s rows"],
  ["target_mismatch", "new_columns", "add", "Add the columns to the table"],
  ["target_mismatch", "missing_columns", "default", "Let missing columns take their defaults"],
  ["too_few_rows", "min_rows", 0, "Publish however few rows there are"],
];

/**
 * The step or the target that an error is about.
 * @param {Settings} spec
 * @param {Problem} problem
 * @returns {Settings | undefined}
 */
function culprit(spec, { pointer = "", step }) {
  const [, section, name] = pointer.split("/");
  if (section !== "outputs") return spec.steps?.find((/** @type {Settings} */ other) => other.name === step);
  const output = spec.outputs?.[name];
  if (typeof output?.target === "string") output.target = { table: output.target };
  return output?.target;
}

/**
 * @param {Settings} spec
 * @param {Problem} problem
 */
export function remedyButtons(spec, problem) {
  const buttons = REMEDIES.flatMap(([code, option, value, text]) => {
    const isNamed =
      problem.hint?.includes(option) && (typeof value !== "string" || problem.hint.includes(`"${value}"`));
    if (code !== problem.code || !isNamed) return [];
    const changed = parseJson(JSON.stringify(spec));
    const options = culprit(changed, problem);
    if (!options) return [];
    options[option] = value;
    return h("button", { class: "small", onclick: () => editSpec(prettyJson(changed)) }, text);
  });
  return buttons.length > 0 && h("p", { class: "row remedies" }, "Or change the spec:", buttons);
}
