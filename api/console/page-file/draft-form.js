/** The controls that change a draft. */
import { fill, h } from "../common/dom.js";
import { SHAPES } from "./draft.js";
import { optionField } from "./option-field.js";

const COMMON_OPTIONS = ["header_row", "first_row", "last_row", "decimal_mark", "date_order", "null_values"];
/** @type {Record<string, string>} What a read option left empty means, where it is not detected. */
const DEFAULTS = {
  encoding: "UTF-8",
  first_row: "The start",
  last_row: "The end",
  null_values: "Empty cells",
};
/** @type {Record<string, string>} */
const RULES = {
  root_values: "Parents that mean none",
  orphans: "Nodes with a missing parent",
  adopt_into: "Id that adopts them",
  max_depth: "Greatest depth",
};

/** @typedef {import("./draft.js").Draft} Draft */

/**
 * `text` with the options of the rules called by their labels.
 * @param {string} text
 */
export function withRuleLabels(text) {
  return text.replace(/"(\w+)"/g, (quoted, name) =>
    Object.hasOwn(RULES, name) ? `“${RULES[name]}”` : quoted,
  );
}

/**
 * @param {StepType[]} types
 * @param {string} op
 * @param {string} name
 */
function findOption(types, op, name) {
  return /** @type {StepOption} */ (
    types.find((type) => type.op === op)?.options.find((option) => option.name === name)
  );
}

/**
 * Redraws a form, and keeps the keyboard's place in it. While the user types, only its placeholders change.
 * @param {HTMLElement} form
 * @param {Child} content
 */
export function redraw(form, content) {
  const fresh = h("div", {}, content);
  const [before, after] = [form, fresh].map((holder) => [
    ...holder.querySelectorAll(/** @type {"input"} */ ("input, select")),
  ]);
  const place = before.findIndex((control) => control === document.activeElement);
  const isAlike = String(before.map(({ type }) => type)) === String(after.map(({ type }) => type));
  if (before[place]?.matches("[type=text], [type=number]") && isAlike) {
    before.forEach((control, index) => (control.placeholder = after[index].placeholder));
    return;
  }
  fill(form, [...fresh.children]);
  after[place]?.focus();
}

/**
 * @param {Draft} draft
 * @param {StepType[]} types
 * @param {Preview | null} preview Null while the file cannot be read.
 * @param {string[] | null} sheets Null for a workbook whose sheets are not known yet.
 * @param {() => void} onChange
 */
export function readFields(draft, types, preview, sheets, onChange) {
  const names = [...(sheets?.length === 0 ? ["delimiter", "encoding"] : ["sheet"]), ...COMMON_OPTIONS];

  /** @param {string} name */
  function unset(name) {
    const detected = name in draft.read ? undefined : preview?.read[name];
    if (detected !== undefined) return `${detected === "\t" ? "tab" : detected} (detected)`;
    return DEFAULTS[name] ?? "Detect";
  }

  return names.map((name) =>
    optionField({
      option: findOption(types, "read", name),
      values: draft.read,
      choices: name === "sheet" && sheets ? [...sheets, "*"] : undefined,
      unset: unset(name),
      onChange,
    }),
  );
}

/**
 * @param {Draft} draft
 * @param {() => void} onChange
 */
export function shapeChoice(draft, onChange) {
  /** @param {string} shape */
  function choose(shape) {
    draft.changeShape(shape);
    onChange();
  }

  return h(
    "div",
    { class: "shapes", role: "radiogroup", "aria-label": "How the hierarchy is written" },
    Object.entries(SHAPES).map(([shape, { title, example }]) =>
      h(
        "label",
        {},
        h("input", {
          type: "radio",
          name: "shape",
          class: "unseen",
          checked: shape === draft.shape,
          onchange: () => choose(shape),
        }),
        h("b", {}, title),
        h("small", {}, example),
      ),
    ),
  );
}

/**
 * @param {Draft} draft
 * @param {StepType[]} types
 * @param {Column[]} columns
 * @param {() => void} onChange
 */
export function shapeFields(draft, types, columns, onChange) {
  const { op, fields, needs } = SHAPES[draft.shape];

  /** @param {StepOption} option */
  function unset({ name, kind }) {
    if (name in draft.guessed) return `${draft.guessed[name]} (guessed)`;
    if (kind !== "column") return "";
    return needs.includes(name) ? "Choose…" : name === "depth" ? "The label’s indent" : "Guess";
  }

  return Object.entries(fields).map(([name, label]) => {
    const option = findOption(types, op, name);
    return optionField({
      // An id may have several columns in a spec, but the form offers one.
      option: { ...option, list: name === "levels" },
      label,
      values: draft.chosen,
      choices: option.kind === "column" ? columns.map((column) => column.name) : undefined,
      unset: unset(option),
      onChange,
    });
  });
}

/**
 * @param {Draft} draft
 * @param {StepType[]} types
 * @param {() => void} onChange
 */
export function ruleFields(draft, types, onChange) {
  return Object.entries(RULES).map(([name, label]) =>
    optionField({ option: findOption(types, "expand", name), label, values: draft.rules, onChange }),
  );
}
