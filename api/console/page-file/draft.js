/**
 * What the user has chosen for a file, and the job that follows from it. The daemon's readings of the file fill in
 * what the user leaves open: first the shape, and then that shape's options.
 */
import { recall, remember } from "../common/memory.js";

/**
 * @typedef {object} Shape A way in which people write a hierarchy down.
 * @property {string} title
 * @property {string} example
 * @property {"expand" | "nest"} op The step that takes its options.
 * @property {Record<string, string>} fields Its options, with their labels.
 * @property {string[]} needs The options that draw the hierarchy.
 */

/** @type {Record<string, Shape>} By the names that the API gives them. */
export const SHAPES = {
  parent: {
    title: "Id and parent",
    example: "A row for each node",
    op: "expand",
    fields: { id: "Id column", parent: "Parent column", label: "Label column" },
    needs: ["id", "parent"],
  },
  links: {
    title: "Parent and child",
    example: "A row for each link",
    op: "expand",
    fields: { parent: "Parent column", child: "Child column", label: "Label column" },
    needs: ["parent", "child"],
  },
  levels: {
    title: "Level columns",
    example: "Region, Country, City",
    op: "nest",
    fields: {
      levels: "Levels, from the top down",
      fill_down: "Empty cells repeat the row above",
      collapse_repeats: "A repeated label is padding",
    },
    needs: ["levels"],
  },
  paths: {
    title: "Paths",
    example: "Food > Fruit > Apples",
    op: "nest",
    fields: { path: "Path column", separator: "Separator", leaf_first: "The top comes last" },
    needs: ["path", "separator"],
  },
  codes: {
    title: "Nested codes",
    example: "11, 111, 1111",
    op: "nest",
    fields: { code: "Code column", code_style: "Kind of code", names: "Label column" },
    needs: ["code"],
  },
  indented: {
    title: "Indented list",
    example: "Spaces, or depths",
    op: "nest",
    fields: {
      label: "Label column",
      depth: "Depth column",
      parents_below: "Parents stand below their lines",
    },
    needs: ["label"],
  },
};

/**
 * A name starts with a letter, so "2025 accounts" becomes accounts_2025.
 * @param {string} filename
 */
function jobNameFor(filename) {
  const stem = filename
    .replace(/\.[^.]*$/, "")
    .normalize("NFD")
    .replace(/\p{Mark}/gu, "")
    .toLowerCase();
  const pieces = stem.match(/[a-z0-9]+/g) ?? [];
  const first = pieces.findIndex((piece) => /^[a-z]/.test(piece));
  const ordered = first < 0 ? ["tree", ...pieces] : [...pieces.slice(first), ...pieces.slice(0, first)];
  return ordered.join("_").slice(0, 40).replace(/_$/, "");
}

/**
 * A reading that splits a cell of several parents ends as a list of links, whatever it is called.
 * @param {Reading} reading
 */
export function shapeOf({ shape, steps }) {
  if (SHAPES[shape].op === "nest") return shape;
  return "child" in steps[steps.length - 1] ? "links" : "parent";
}

/**
 * @param {Settings} options
 * @param {(name: string, value: any) => boolean} isKept
 */
function only(options, isKept) {
  return Object.fromEntries(
    Object.entries(options).filter(([name, value]) => value !== undefined && isKept(name, value)),
  );
}

export class Draft {
  /** @type {string | null} Null while no reading wins and the user has not chosen. */
  shape = null;
  isShapeChosen = false;
  /** @type {Reading[]} */
  readings = [];
  /** @type {Settings} The options of `read`, but for the columns' `types`. */
  read = {};
  /** @type {Settings} */
  types = {};
  /** @type {Settings} The options of the shape that the user has set. */
  chosen = {};
  /** @type {Settings} Further options of `expand`. */
  rules = {};
  /** What `read` calls the column that it adds for an indented list. */
  depthColumn = "depth";
  /** Whether a job or the editor has been given the upload, which must then outlast the draft. */
  isShared = false;

  /**
   * @param {string} upload
   * @param {string} filename
   */
  constructor(upload, filename) {
    this.upload = upload;
    this.filename = filename;
    this.name = jobNameFor(filename);
  }

  static restore() {
    const kept = recall("draft");
    return kept ? /** @type {Draft} */ (Object.assign(new Draft("", ""), kept)) : null;
  }

  static forget() {
    remember("draft", null);
  }

  keep() {
    remember("draft", this);
  }

  get #reading() {
    return this.readings.find((reading) => shapeOf(reading) === this.shape);
  }

  /** What the reading has for the fields of the form. */
  get guessed() {
    if (!this.shape) return {};
    const { op, fields } = SHAPES[this.shape];
    const step = this.#reading?.steps.find((other) => other.op === op) ?? {};
    return only(step, (name) => name in fields && !(name === "depth" && this.#reading?.read.indent));
  }

  get roles() {
    return { ...this.guessed, ...this.chosen };
  }

  /** The reading, unless the user has drawn another hierarchy, which its further steps and options would not fit. */
  get followed() {
    const isOverruled = (/** @type {string} */ name) =>
      String(this.roles[name]) !== String(this.guessed[name]);
    return this.shape && ![...SHAPES[this.shape].needs, "depth"].some(isOverruled)
      ? this.#reading
      : undefined;
  }

  /** The labels of what must be filled in before a run. */
  get missing() {
    if (!this.shape) return ["how the hierarchy is written"];
    const { needs, fields } = SHAPES[this.shape];
    return needs.filter((name) => String(this.roles[name] ?? "") === "").map((name) => fields[name]);
  }

  /**
   * Where the shape has no reading, keeps the columns that both shapes have.
   * @param {string} shape
   */
  chooseShape(shape) {
    const node = this.roles.id ?? this.roles.child;
    const shared = only({ ...this.roles, id: node, child: node }, (name) => name in SHAPES[shape].fields);
    this.shape = shape;
    this.isShapeChosen = true;
    this.chosen = this.#reading ? {} : shared;
  }

  /**
   * For a file that may now be read differently: takes its readings, and forgets the columns that are gone. The
   * shape follows the readings only until the user chooses it, or sets one of its options.
   * @param {Preview} preview
   */
  takePreview({ readings, columns }) {
    const names = new Set(columns.map((column) => column.name));
    for (const [option, value] of Object.entries(this.chosen)) {
      const isColumn = !["separator", "code_style"].includes(option) && typeof value !== "boolean";
      if (isColumn && [value].flat().some((name) => !names.has(name))) delete this.chosen[option];
    }
    this.readings = readings;
    this.isShapeChosen ||= Object.keys(this.chosen).length > 0;
    if (!this.isShapeChosen) this.shape = readings[0]?.wins ? shapeOf(readings[0]) : null;
  }

  /** The options of `read` that the user has set. */
  get ownReadOptions() {
    return { ...this.read, ...(Object.keys(this.types).length > 0 && { types: this.types }) };
  }

  /** All of them: the preview and the job take the same. */
  get readOptions() {
    const { label, depth } = this.roles;
    const byIndent = this.shape === "indented" &&
      label !== undefined &&
      depth === undefined && { indent: label };
    return { ...(this.followed?.read ?? byIndent), ...this.ownReadOptions };
  }

  /** The steps after `read`, without the options of the form. */
  get #outline() {
    if (this.followed) return this.followed.steps;
    const tree = { name: "tree", op: "expand", input: "source" };
    if (!this.shape || SHAPES[this.shape].op === "expand") return [tree];
    return [
      {
        name: "nest",
        op: "nest",
        input: "source",
        ...(this.shape === "indented" && { depth: this.depthColumn }),
      },
      { ...tree, input: "nest", id: "node_id", parent: "parent_id", label: "label" },
    ];
  }

  /** @param {Settings} source Where `read` finds the file. */
  spec(source = { upload: this.upload }) {
    const op = this.shape && SHAPES[this.shape].op;
    const steps = this.#outline.map((step) => ({
      ...step,
      ...(step.op === op && this.roles),
      ...(step.op === "expand" && { on_ambiguous: "guess", ...this.rules }),
    }));
    return {
      name: this.name,
      steps: [{ name: "source", op: "read", ...source, ...this.readOptions }, ...steps],
    };
  }
}
