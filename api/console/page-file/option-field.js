/** A form control for an option of a step, as `GET /v1/steps` describes it. */
import { fill, h } from "../common/dom.js";
import { words } from "../common/format.js";

/**
 * @typedef {object} Field
 * @property {StepOption} option
 * @property {Settings} values Where its value is kept. An empty control removes it.
 * @property {() => void} onChange
 * @property {string} [label]
 * @property {string[]} [choices] In place of the option's own.
 * @property {string} [unset] What happens when it is left empty.
 * @property {any} [fallback] The same for a box to tick, or a picker, which show it as their value.
 * @property {boolean} [isSingle] The option may be a list, but the control gives one value.
 */

/** @typedef {(value: unknown, pause?: number) => void} Setter `pause` delays `onChange`, but not the value. */

const TYPING_MILLISECONDS = 400;

/**
 * Columns in the order in which they are ticked, numbered from 0 as levels are.
 * @param {string} label
 * @param {string[]} choices
 * @param {string[]} picked
 * @param {Setter} set
 */
function orderedPicker(label, choices, picked, set) {
  const places = choices.map(() => h("b"));
  const number = () =>
    choices.forEach((choice, index) =>
      fill(places[index], picked.includes(choice) && picked.indexOf(choice)),
    );

  /** @param {string} choice */
  function toggle(choice) {
    picked = picked.includes(choice) ? picked.filter((other) => other !== choice) : [...picked, choice];
    number();
    set(picked);
  }

  number();
  return h(
    "fieldset",
    { class: "field wide" },
    h("legend", {}, label),
    h(
      "div",
      { class: "picker" },
      choices.map((choice, index) =>
        h(
          "label",
          {},
          h("input", { type: "checkbox", checked: picked.includes(choice), onchange: () => toggle(choice) }),
          choice,
          places[index],
        ),
      ),
    ),
  );
}

/**
 * @param {string[]} choices
 * @param {string} unset
 * @param {unknown} value
 * @param {Setter} set
 */
function dropDown(choices, unset, value, set) {
  const select = h(
    "select",
    { onchange: () => set(choices[select.selectedIndex - 1]) },
    h("option", {}, unset),
    choices.map((choice) => h("option", { selected: choice === value }, choice)),
  );
  return select;
}

/**
 * @param {StepOption} option
 * @param {string} unset
 * @param {any} value
 * @param {Setter} set
 */
function textBox({ kind, list }, unset, value, set) {
  /** @param {string} text */
  const parse = (text) =>
    list ? text.split(",").map((item) => item.trim()) : kind === "count" ? Number(text) : text;
  const input = h("input", {
    type: kind === "count" ? "number" : "text",
    min: kind === "count" && 0,
    value: list ? value?.join(", ") : value,
    placeholder: unset || (list && "With commas between"),
    spellcheck: "false",
    oninput: () => set(input.value ? parse(input.value) : undefined, TYPING_MILLISECONDS),
  });
  return input;
}

/** @param {Field} field */
export function optionField({
  option,
  values,
  onChange,
  label = words(option.name),
  choices = option.choices,
  unset = "",
  fallback,
  isSingle,
}) {
  const value = values[option.name];
  const title = option.doc.replaceAll("`", "");
  let timer = 0;

  /** @type {Setter} */
  function set(next, pause) {
    if (next === undefined) delete values[option.name];
    else values[option.name] = next;
    clearTimeout(timer);
    if (pause) timer = setTimeout(onChange, pause);
    else onChange();
  }

  if (choices && option.list && !isSingle) return orderedPicker(label, choices, value ?? fallback ?? [], set);
  if (option.kind === "boolean") {
    const box = h("input", {
      type: "checkbox",
      name: option.name,
      checked: (value ?? fallback) === true,
      onchange: () => set(box.checked),
    });
    return h("label", { class: "check", title }, box, label);
  }
  const control = choices
    ? dropDown(choices, unset || "Default", value, set)
    : textBox(option, unset, value, set);
  control.name = option.name;
  return h("label", { class: "field", title }, h("span", {}, label), control);
}
