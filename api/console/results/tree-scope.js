/** Choosing which of a step's hierarchies to see: that of which date, and of which values of `by`. */
import { fill, h } from "../common/dom.js";

const MOST_TOPS = 2000;

/**
 * The parameters that choose the hierarchy of a row.
 * @param {string[]} columns Those of `by`.
 * @param {Row} row
 */
export function byParameters(columns, row) {
  return Object.fromEntries(
    columns.map((name) => [`by.${name}`, row[name] === "" ? '""' : String(row[name] ?? "")]),
  );
}

/** Holds the choice, as the parameters that look-ups take. The page's address has the same. */
export class TreeScope {
  /** @type {Record<string, string>} */
  query = {};
  /** @type {Row} The chosen values of `by`. */
  by = {};
  #chooser = h("span");

  /**
   * @param {Settings} step An `expand`, as the spec has it.
   * @param {StepReport} report
   * @param {URLSearchParams} wanted
   * @param {() => void} onChange
   */
  constructor(step, report, wanted, onChange) {
    /** @type {string[]} */
    this.columns = [step.by ?? []].flat();
    /** @type {string[]} */
    this.instants = (report.summary.instants ?? []).map(String);
    this.onChange = onChange;
    const type = report.columns.find(({ name }) => name === "valid_from")?.type;
    const isDated = Boolean(step.valid) && step.as_of === undefined;
    if (isDated) this.query.as_of = wanted.get("as_of") ?? this.#firstSight(type);
    for (const [name, value] of wanted) if (name.startsWith("by.")) this.query[name] = value;
    this.element = h("div", { class: "row scope" }, isDated && this.#dates(type), this.#chooser);
    this.element.hidden = !isDated && !this.columns.length;
  }

  /**
   * The last change that is not in the future.
   * @param {string | undefined} type
   */
  #firstSight(type) {
    const now = new Date().toISOString();
    const past = type === "integer" ? this.instants : this.instants.filter((instant) => instant <= now);
    return past.at(-1) ?? this.instants[0] ?? (type === "integer" ? "0" : now.slice(0, 10));
  }

  /**
   * The slider stops where something changes, and the box takes any instant.
   * @param {string | undefined} type
   */
  #dates(type) {
    const { instants, query } = this;
    const hasCome = (/** @type {string} */ instant) =>
      type === "integer" ? Number(instant) <= Number(query.as_of) : instant <= query.as_of;
    const choose = () => {
      if (!box.value) return;
      query.as_of = box.value;
      slider.valueAsNumber = instants.findLastIndex(hasCome);
      this.onChange();
    };
    const box = h("input", {
      type: { date: "date", integer: "number" }[String(type)] ?? "text",
      value: query.as_of,
      onchange: choose,
    });
    const slider = h("input", {
      type: "range",
      "aria-label": "Dates on which the hierarchy changes",
      max: instants.length - 1,
      value: instants.findLastIndex(hasCome),
      hidden: instants.length < 2,
      oninput: () => (box.value = slider.ariaValueText = instants[slider.valueAsNumber]),
      onchange: choose,
    });
    return h("div", { class: "row dates" }, h("label", { class: "row" }, "As of", box), slider);
  }

  /** @param {Row} top */
  #take(top) {
    Object.assign(this.query, byParameters(this.columns, top));
    this.by = Object.fromEntries(this.columns.map((name) => [name, top[name]]));
  }

  /**
   * Lists the hierarchies that have a top at the chosen instant. If none is chosen yet, the first is.
   * @param {(query: Query) => Promise<RowPage>} findInAll
   */
  async listHierarchies(findInAll) {
    if (!this.columns.length) return;
    const keyOf = (/** @type {Settings} */ query) =>
      JSON.stringify(this.columns.map((name) => query[`by.${name}`]));
    const asked = { roots: true, as_of: this.query.as_of };
    const page = await findInAll({ ...asked, limit: MOST_TOPS });
    const isChosen = `by.${this.columns[0]}` in this.query;
    const own = isChosen ? (await findInAll({ ...asked, ...this.query, limit: 1 })).rows : [];
    const tops = [
      ...new Map([...page.rows, ...own].map((top) => [keyOf(byParameters(this.columns, top)), top])).values(),
    ];
    const chosen = isChosen
      ? tops.find((top) => keyOf(byParameters(this.columns, top)) === keyOf(this.query))
      : tops[0];
    if (chosen) this.#take(chosen);
    const onchange = () => {
      this.#take(tops[Number(select.value)]);
      this.onChange();
    };
    const select = h(
      "select",
      { onchange },
      !chosen && h("option", { selected: true, disabled: true }, "Choose…"),
      tops.map((top, value) =>
        h(
          "option",
          { value, selected: top === chosen },
          this.columns.map((name) => String(top[name])).join(" · "),
        ),
      ),
      page.next_cursor && h("option", { disabled: true }, "Further ones can be named in the address"),
    );
    const hadFocus = this.#chooser.contains(document.activeElement);
    fill(this.#chooser, h("label", { class: "row" }, this.columns.join(" · "), select));
    if (hadFocus) select.focus();
  }
}
