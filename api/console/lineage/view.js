/** Column lineage: a list of the outputs' columns, a diagram, and the story of the chosen column. */
import { fill, h } from "../common/dom.js";
import { capitalised } from "../common/format.js";
import { lineageDiagram, toolLabels } from "./diagram.js";
import { pathOf } from "./path.js";
import { emptyState, warningNotices } from "../widgets/notices.js";
import { badge, card, facts } from "../widgets/widgets.js";

export const LINEAGE_FORMATS = ["csv", "xlsx", "mermaid", "dot"];

/** @typedef {(id: string) => HTMLElement} ToolLink */

/**
 * @param {ToolField[]} fields
 * @param {ToolLink} toolLink
 */
function byTool(fields, toolLink) {
  return [...Map.groupBy(fields, ({ tool }) => tool)].map(([tool, group]) =>
    h(
      "p",
      { class: "row" },
      group.map(({ field }) => h("code", {}, field)),
      "in",
      toolLink(tool),
    ),
  );
}

/**
 * @param {FieldLineage} field
 * @param {ToolLink} toolLink
 */
function story({ field, origins, influences, deciding_origins = [], steps }, toolLink) {
  const deciders = [...deciding_origins, ...influences];
  const changes = steps
    .toReversed()
    .map((step) =>
      h(
        "li",
        {},
        h(
          "p",
          { class: "row" },
          toolLink(step.tool),
          step.action,
          h("code", {}, step.field),
          step.from.length > 0 && ["from", step.from.map((name) => h("code", {}, name))],
        ),
        step.detail && h("pre", {}, step.detail),
      ),
    );
  return card(
    field,
    null,
    facts([
      ["Value from", origins.length ? byTool(origins, toolLink) : "No input column"],
      ["Changes", changes.length ? h("ol", { class: "changes" }, changes) : "None"],
      ["Rows decided by", deciders.length ? byTool(deciders, toolLink) : "No column"],
    ]),
  );
}

/** @param {Tool} tool */
function toolCard(tool) {
  const { title, remark } = toolLabels(tool);
  return card(
    [title, remark !== tool.action && h("small", {}, remark)],
    !tool.understood && badge("Not understood", "caution"),
    h("p", {}, capitalised(tool.action)),
    facts(
      Object.entries(tool.outputs).map(([port, { fields, complete }]) => [
        port,
        h(
          "p",
          { class: "row" },
          fields.map((name) => h("code", {}, name)),
          !complete && "and columns that depend on the data",
        ),
      ]),
    ),
  );
}

/**
 * Radio buttons, so that the arrow keys go from column to column.
 * @param {FieldLineage[]} fields
 * @param {(id: string) => string} titleOf
 * @param {(field: FieldLineage) => void} onChoose
 */
function columnList(fields, titleOf, onChoose) {
  const list = h("div", { class: "column-list" });
  const filter = h("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": "Filter the columns",
    oninput: draw,
  });
  /** @type {FieldLineage | null} */
  let chosen = null;

  function draw() {
    const wanted = filter.value.trim().toLowerCase();
    const groups = Map.groupBy(
      fields.filter(({ field }) => field.toLowerCase().includes(wanted)),
      ({ tool }) => tool,
    );
    fill(
      list,
      !groups.size &&
        h("p", { class: "muted" }, fields.length ? "No column matches." : "No output has known columns."),
      [...groups].map(([tool, group]) =>
        h(
          "fieldset",
          {},
          h("legend", {}, titleOf(tool)),
          group.map((field) =>
            h(
              "label",
              {},
              h("input", {
                type: "radio",
                name: "column",
                class: "unseen",
                checked: field === chosen,
                onchange: () => onChoose((chosen = field)),
              }),
              field.field,
            ),
          ),
        ),
      ),
    );
  }

  draw();
  return card("Columns", null, filter, list);
}

/**
 * @param {Lineage} lineage
 * @param {Child} downloads
 */
export function lineageView(lineage, downloads) {
  if (!lineage.tools.length) return emptyState("No tools", "There is nothing to trace.");
  const titles = new Map(lineage.tools.map((tool) => [tool.id, toolLabels(tool).title]));
  const titleOf = (/** @type {string} */ id) => titles.get(id) ?? id;
  const details = h(
    "div",
    { "aria-live": "polite" },
    h(
      "p",
      { class: "muted" },
      "Choose a column to light up its path, or a box to see what it does. ",
      "Amber marks inputs that only decide which rows arrive.",
    ),
  );
  const toolDetails = h("div", { class: "chosen" });
  const diagram = lineageDiagram(lineage, (tool) => fill(toolDetails, toolCard(tool)));
  /** @type {ToolLink} */
  const toolLink = (id) => h("button", { class: "link", onclick: () => visitTool(id) }, titleOf(id));

  /** @param {string} id */
  function visitTool(id) {
    diagram.scrollToTool(id);
    fill(toolDetails, lineage.tools.filter((tool) => tool.id === id).map(toolCard));
  }

  /** @param {FieldLineage} field */
  function trace(field) {
    diagram.light(pathOf(lineage, field));
    diagram.scrollToTool(field.tool);
    fill(toolDetails);
    fill(details, story(field, toolLink));
  }

  return [
    warningNotices(lineage.warnings),
    h(
      "div",
      { class: "split sidebar" },
      columnList(lineage.lineage, titleOf, trace),
      h(
        "div",
        { class: "stack" },
        card(["Flow", h("span", { class: "row" }, diagram.controls)], downloads, diagram.pane),
        toolDetails,
        details,
      ),
    ),
  ];
}
