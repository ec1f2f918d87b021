/** What the user has chosen for a file, and the job that follows from it. */

/**
 * @typedef {object} Shape A way in which people write a hierarchy down.
 * @property {string} title
 * @property {string} example
 * @property {"expand" | "nest"} op The step that takes its options.
 * @property {Record<string, string>} fields Its options, with their labels.
 * @property {string[]} needs The options that cannot be guessed.
 */

/** @type {Record<string, Shape>} */
export const SHAPES = {
  nodes: {
    title: "Id and parent",
    example: "A row for each node",
    op: "expand",
    fields: { id: "Id column", parent: "Parent column", label: "Label column" },
    needs: [],
  },
  edges: {
    title: "Parent and child",
    example: "A row for each link",
    op: "expand",
    fields: { parent: "Parent column", child: "Child column", label: "Label column" },
    needs: ["child"],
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
  path: {
    title: "Paths",
    example: "Food > Fruit > Apples",
    op: "nest",
    fields: { path: "Path column", separator: "Separator" },
    needs: ["path", "separator"],
  },
  indented: {
    title: "Indented list",
    example: "Spaces, or a depth column",
    op: "nest",
    fields: { label: "Label column", depth: "Depth column" },
    needs: ["label"],
  },
};

/** @param {string} filename */
function jobNameFor(filename) {
  const stem = filename
    .replace(/\.[^.]*$/, "")
    .normalize("NFD")
    .replace(/\p{Mark}/gu, "")
    .toLowerCase();
  return (
    stem
      .replace(/[^a-z0-9]+/g, "_")
      .replace(/^[^a-z]+/, "")
      .slice(0, 40)
      .replace(/_$/, "") || "tree"
  );
}

export class Draft {
  shape = "nodes";
  /** @type {Settings} The options of `read`. */
  read = {};
  /** @type {Settings} The options of the shape that the user has set. */
  chosen = {};
  /** @type {Settings} Those that the last dry run guessed. */
  guessed = {};
  /** @type {Settings} Further options of `expand`. */
  rules = {};

  /**
   * @param {string} upload
   * @param {string} filename
   */
  constructor(upload, filename) {
    this.upload = upload;
    this.filename = filename;
    this.name = jobNameFor(filename);
  }

  get roles() {
    return { ...this.guessed, ...this.chosen };
  }

  /** The labels of the fields that must be filled in before a run. */
  get missing() {
    const { needs, fields } = SHAPES[this.shape];
    return needs.filter((name) => this.roles[name] === undefined).map((name) => fields[name]);
  }

  /**
   * Keeps the columns that both shapes have.
   * @param {string} shape
   */
  changeShape(shape) {
    const node = this.roles.id ?? this.roles.child;
    const kept = Object.entries({ ...this.roles, id: node, child: node });
    this.chosen = Object.fromEntries(
      kept.filter(([name, value]) => name in SHAPES[shape].fields && value !== undefined),
    );
    this.guessed = {};
    this.shape = shape;
  }

  /** @param {Settings} guesses */
  takeGuesses(guesses) {
    this.guessed = guesses;
    if (guesses.child !== undefined) this.shape = "edges";
    if (guesses.id !== undefined) this.shape = "nodes";
  }

  /**
   * For a file that is now read differently: forgets the guesses, and the columns that are gone.
   * @param {Column[]} columns
   */
  takeColumns(columns) {
    const names = new Set(columns.map((column) => column.name));
    for (const [option, value] of Object.entries(this.chosen))
      if (
        option !== "separator" &&
        [value].flat().some((item) => typeof item === "string" && !names.has(item))
      )
        delete this.chosen[option];
    this.guessed = {};
    if (this.shape === "edges" && this.chosen.child === undefined) this.shape = "nodes";
  }

  /**
   * @param {Settings} source Where `read` finds the file.
   * @param {Settings} roles
   */
  spec(source = { upload: this.upload }, roles = this.roles) {
    const read = { name: "source", op: "read", ...source, ...this.read };
    if (this.shape === "indented" && roles.depth === undefined) Object.assign(read, { trim: false });
    const tree = { name: "tree", op: "expand" };
    const steps =
      SHAPES[this.shape].op === "nest"
        ? [
            { name: "nested", op: "nest", input: "source", ...roles },
            { ...tree, input: "nested", id: "node_id", parent: "parent_id", label: "label", ...this.rules },
          ]
        : [{ ...tree, input: "source", ...roles, ...this.rules }];
    return { name: this.name, steps: [read, ...steps] };
  }

  /** The same job as form fields: in the short form, if it has one. */
  formFields() {
    if (SHAPES[this.shape].op === "nest") return { spec: JSON.stringify(this.spec({ file: "file" })) };
    return { name: this.name, ...this.read, ...this.roles, ...this.rules };
  }
}
