/** The controls that change a draft. */
import { fill, h } from "../common/dom.js";
import { capitalised, words } from "../common/format.js";
import { shapeOf, SHAPES } from "./draft.js";
import { optionField } from "./option-field.js";
import { badge } from "../widgets/widgets.js";

const COMMON_OPTIONS = ["header_row", "first_row", "last_row", "decimal_mark", "date_order", "null_values"];
const RARE_OPTIONS = ["format", "odd_rows", "names", "trim"];
const JSON_OPTIONS = ["rows_key", "children_key", "parents_key", "id_key", "label_key", "flatten"];
const TYPES = ["text", "integer", "decimal", "float", "boolean", "date", "timestamp"];
const MOST_TYPED_COLUMNS = 200;
const ENCODINGS = [
  ...["utf-8", "utf-16", "utf-16le", "utf-16be", "windows-1252"],
  ...[1250, 1251, 1253, 1254, 1255, 1256, 1257, 1258, 874].map((page) => `windows-${page}`),
  ...["iso-8859-1", "iso-8859-2", "iso-8859-15", "macintosh", "cp437", "cp850", "koi8-r"],
  ...["cp932", "euc-jp", "gb18030", "big5", "cp949"],
];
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
const READ_OPTIONS = ["sheet", "delimiter", "encoding", ...COMMON_OPTIONS, ...RARE_OPTIONS, ...JSON_OPTIONS];

/** @typedef {import("./draft.js").Draft} Draft */

/**
 * The user sees a form here, not a spec, so options are called by the labels of their controls.
 * @param {Draft} draft
 * @param {Problem} problem
 * @returns {Problem}
 */
export function inFormTerms(draft, problem) {
  const labels = new Map([
    ...READ_OPTIONS.map((name) => /** @type {[string, string]} */ ([name, words(name)])),
    ...Object.entries({ types: "Column types", ...RULES, ...(draft.shape && SHAPES[draft.shape].fields) }),
  ]);
  // A detail may quote a column called "id" or "format", but hardly one that is spelled like "header_row".
  const reword = (/** @type {string} */ text, isAboutOptions = true) =>
    text.replace(/"(\w+)"/g, (quoted, name) =>
      labels.has(name) && (isAboutOptions || name.includes("_")) ? `“${labels.get(name)}”` : quoted,
    );
  return {
    ...problem,
    detail: reword(problem.detail, problem.code === "invalid_spec"),
    hint: problem.hint && reword(problem.hint, !problem.hint.startsWith("Did you mean")),
    step: undefined,
    pointer: undefined,
  };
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
 * Gives a control that stays what its new twin says about being left empty.
 * @param {Element} control
 * @param {Element | null | undefined} twin
 */
function copyHint(control, twin) {
  if (control instanceof HTMLInputElement && twin instanceof HTMLInputElement)
    control.placeholder = twin.placeholder;
  if (control instanceof HTMLSelectElement && twin instanceof HTMLSelectElement)
    control.options[0].textContent = twin.options[0].textContent;
}

/**
 * Redraws a form, but for the field that is in use: replacing that would close its list, or lose the caret.
 * @param {HTMLElement} form
 * @param {HTMLElement[]} fields
 */
export function redraw(form, fields) {
  const place = [...form.children].findIndex((field) => field.contains(document.activeElement));
  const [used, fresh] = [form.children[place], fields[place]];
  const twin = fresh?.querySelector(/** @type {"input"} */ ("input, select"));
  if (used && document.activeElement) copyHint(document.activeElement, twin);
  if (!used || used.textContent !== fresh?.textContent) {
    fill(form, fields);
    twin?.focus();
    return;
  }
  for (const field of [...form.children]) if (field !== used) field.remove();
  used.before(...fields.slice(0, place));
  used.after(...fields.slice(place + 1));
}

/**
 * @param {Draft} draft
 * @param {StepType[]} types
 * @param {Preview | null} preview Null while the file cannot be read.
 * @param {string[] | null} sheets Null for a workbook whose sheets are not known yet.
 * @param {() => void} onChange
 */
export function readFields(draft, types, preview, sheets, onChange) {
  /** @param {string} name */
  function field(name) {
    const detected = name in draft.read ? undefined : preview?.read[name];
    return optionField({
      option: findOption(types, "read", name),
      values: draft.read,
      choices: { sheet: sheets ? [...sheets, "*"] : undefined, encoding: ENCODINGS }[name],
      unset:
        detected === undefined
          ? (DEFAULTS[name] ?? "Detect")
          : `${detected === "\t" ? "tab" : detected} (detected)`,
      fallback: true,
      onChange,
    });
  }

  const mayBeJson = preview ? /json/.test(preview.read.format) : sheets?.length === 0;
  return {
    common: [...(sheets?.length === 0 ? ["delimiter", "encoding"] : ["sheet"]), ...COMMON_OPTIONS].map(field),
    rare: [...RARE_OPTIONS, ...(mayBeJson ? JSON_OPTIONS : [])].map(field),
  };
}

/**
 * A declared type keeps its control even if it is why the file cannot be read.
 * @param {Draft} draft
 * @param {Column[]} columns
 * @param {() => void} onChange
 */
export function typeFields(draft, columns, onChange) {
  const detected = new Map(columns.slice(0, MOST_TYPED_COLUMNS).map(({ name, type }) => [name, type]));
  return [...new Set([...detected.keys(), ...Object.keys(draft.types)])].map((name) =>
    optionField({
      option: { name, kind: "choice", doc: "", required: false, list: false, choices: TYPES },
      label: name,
      values: draft.types,
      unset: Object.hasOwn(draft.types, name) ? "Detect" : `${detected.get(name)} (detected)`,
      onChange,
    }),
  );
}

/**
 * @param {Draft} draft
 * @param {() => void} onChange
 */
export function shapeChoices(draft, onChange) {
  /** @param {string} shape */
  function choose(shape) {
    draft.chooseShape(shape);
    onChange();
  }

  /** @param {string} shape */
  function standing(shape) {
    const reading = draft.readings.find((other) => shapeOf(other) === shape);
    return reading && (reading.wins ? badge("Detected", "good") : badge("Possible"));
  }

  return Object.entries(SHAPES).map(([shape, { title, example }]) =>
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
      standing(shape),
      h("small", {}, example),
    ),
  );
}

/**
 * What speaks for the detected shape and for its runners-up.
 * @param {Draft} draft
 */
export function evidence({ readings }) {
  if (!readings.length) return h("p", { class: "muted" }, "No shape was detected. Choose one.");
  return [...Map.groupBy(readings, shapeOf)].map(([shape, [reading]]) =>
    h(
      "p",
      { class: !reading.wins && "muted" },
      h("b", {}, `${SHAPES[shape].title}. `),
      `${capitalised(reading.evidence)}.`,
    ),
  );
}

/**
 * @param {Draft} draft
 * @param {StepType[]} types
 * @param {Column[]} columns
 * @param {Settings} tried What the last dry run guessed.
 * @param {() => void} onChange
 */
export function shapeFields(draft, types, columns, tried, onChange) {
  if (!draft.shape) return [];
  const { op, fields, needs } = SHAPES[draft.shape];
  const guessed = { ...(op === "expand" && tried), ...draft.guessed };

  /** @param {StepOption} option */
  function unset({ name, kind }) {
    if (name in guessed) return `${guessed[name]} (guessed)`;
    if (kind !== "column") return "";
    return needs.includes(name) ? "Choose…" : name === "depth" ? "The label’s indent" : "None";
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
      fallback: guessed[name],
      isSingle: name !== "levels",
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
  const guessed = draft.followed?.steps.at(-1) ?? {};
  return Object.entries(RULES).map(([name, label]) =>
    optionField({
      option: findOption(types, "expand", name),
      label,
      values: draft.rules,
      unset: name in guessed ? `${[guessed[name]].flat().join(", ")} (guessed)` : "",
      onChange,
    }),
  );
}
