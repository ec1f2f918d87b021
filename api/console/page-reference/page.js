/** The API reference: routes and objects from openapi.yaml, and steps as the daemon describes them. */
import { stepTypes } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { fill, h } from "../common/dom.js";
import { emptyState } from "../widgets/notices.js";
import { table } from "../widgets/tables.js";
import { badge, card, linkBar, pageHeading, prose } from "../widgets/widgets.js";

const COLUMNS = [
  { title: "Name", look: "data" },
  { title: "Type", look: "type" },
  { title: "Meaning", look: "prose" },
];

/** @param {string} text */
function paragraphs(text = "") {
  return text
    .split("\n\n")
    .filter(Boolean)
    .map((paragraph) => h("p", {}, prose(paragraph)));
}

/**
 * The generator writes an object's name in braces.
 * @param {string} type
 */
function linkedType(type) {
  return type.split(/[{}]/).map((piece, index) => {
    if (index % 2 === 0) return prose(piece);
    const topic = { Step: "steps", ErrorCode: "errors" }[piece] ?? `objects/${piece}`;
    return h("a", { href: `#/reference/${topic}` }, piece);
  });
}

/**
 * @param {string} label
 * @param {Member[]} members
 */
function memberTable(label, members) {
  const rows = members.map(({ name, required, type, doc }) => [
    [h("code", {}, name), required && h("small", {}, "required")],
    linkedType(type),
    prose(doc),
  ]);
  return rows.length > 0 && table(label, [{ ...COLUMNS[0], title: label }, ...COLUMNS.slice(1)], rows);
}

/** @param {string} method */
function methodBadge(method) {
  return badge(method, { GET: "good", DELETE: "bad" }[method] ?? "busy");
}

/** @param {Route} route */
function routeCard({ id, method, path, summary, doc, parameters, bodies, replies }) {
  const title = [methodBadge(method), h("code", { class: "bare" }, path)];
  return Object.assign(
    card(
      title,
      summary,
      paragraphs(doc),
      memberTable("Parameter", parameters),
      memberTable("Body", bodies),
      memberTable("Reply", replies),
    ),
    { id },
  );
}

/**
 * @param {StepOption[]} options
 * @returns {Member[]}
 */
function optionMembers(options, prefix = "") {
  return options.flatMap(({ name, kind, doc, required, list, choices, fields = [] }) => [
    {
      name: prefix + name,
      required,
      doc,
      type: (list ? "list of " : "") + (choices?.map((choice) => `\`${choice}\``).join(" ") ?? kind),
    },
    ...optionMembers(fields, `${prefix}${name}.`),
  ]);
}

/** @param {StepType} step */
function stepCard({ op, doc, options, ports }) {
  const portMembers = ports.map((port) => ({
    name: port.name,
    doc: port.doc,
    type: port.default ? "default" : "",
  }));
  return Object.assign(
    card(
      op,
      null,
      paragraphs(doc),
      memberTable("Option", optionMembers(options)),
      memberTable("Port", portMembers),
    ),
    { id: op },
  );
}

/** @param {Reference["expressions"][number]} section */
function expressionCard({ title, blocks }) {
  const content = blocks.map((block) => {
    if (typeof block === "string") return h("p", {}, prose(block));
    if ("code" in block) return h("pre", { tabindex: 0 }, block.code);
    const [head, ...rows] = block.rows;
    return table(
      title,
      head.map((name) => ({ title: prose(name) })),
      rows.map((row) => row.map((cell) => prose(cell))),
    );
  });
  return card(title, null, content);
}

/** @param {Member[]} errors */
function errorCard(errors) {
  const columns = [{ title: "Code", look: "data" }, { title: "Status" }, COLUMNS[2]];
  const rows = errors.map(({ name, type, doc }) => [h("code", {}, name), type, prose(doc)]);
  return card("Error codes", null, table("Error codes", columns, rows));
}

/**
 * Cuts a card down to the rows and paragraphs that have all the words, unless its title has them.
 * @param {HTMLElement} section
 * @param {string[]} wanted
 * @returns {boolean} Whether anything is left.
 */
function narrow(section, wanted) {
  const matches = (/** @type {Element} */ element) =>
    wanted.every((word) => element.textContent?.toLowerCase().includes(word));
  if (matches(section.children[0])) return true;
  for (const piece of section.querySelectorAll(":scope > :is(p, pre), tbody tr"))
    if (!matches(piece)) piece.remove();
  for (const emptied of section.querySelectorAll(".table:has(tbody:empty)")) emptied.remove();
  return section.children.length > 1;
}

/** @param {Reference} reference */
function overviewCards({ summary, doc, access, groups }) {
  const routes = groups.flatMap((group) =>
    group.routes.map(({ id, method, path, summary: does }) => [
      methodBadge(method),
      h("a", { href: `#/reference/${group.name.toLowerCase()}/${id}` }, path),
      does,
    ]),
  );
  return [
    card(
      summary,
      null,
      paragraphs(doc),
      h("p", {}, "An error’s fields are those of ", linkedType("{Problem}"), "."),
      h("p", {}, h("b", {}, "Bearer tokens. "), prose(access)),
    ),
    h(
      "div",
      { class: "card flush" },
      table("Routes", [{ title: "Method" }, { title: "Route" }, { title: "Does" }], routes),
    ),
  ];
}

/** @param {Visit} visit */
export async function referencePage({ path: [wanted, anchor], signal }) {
  /** @type {[{default: Reference}, StepType[]]} */
  const [{ default: reference }, steps] = await Promise.all([import("./openapi.js"), stepTypes(signal)]);
  const topics = [
    { name: "overview", title: "Overview", cards: () => overviewCards(reference) },
    ...reference.groups.map((group) => ({
      name: group.name.toLowerCase(),
      title: group.name,
      cards: () => group.routes.map(routeCard),
    })),
    { name: "steps", title: "Steps", cards: () => steps.map(stepCard) },
    { name: "expressions", title: "Expressions", cards: () => reference.expressions.map(expressionCard) },
    { name: "errors", title: "Errors", cards: () => [errorCard(reference.errors)] },
    {
      name: "objects",
      title: "Objects",
      cards: () =>
        reference.objects.map(({ name, doc, type, members }) =>
          Object.assign(
            card(
              name,
              null,
              paragraphs(doc),
              type && h("p", {}, linkedType(type)),
              memberTable("Field", members),
            ),
            { id: name },
          ),
        ),
    },
  ];
  const topic = topics.find(({ name }) => name === wanted) ?? topics[0];
  const cards = topic.cards();
  const stepLinks = steps.map(({ op }) => ({
    href: `#/reference/steps/${op}`,
    text: op,
    isCurrent: op === anchor,
  }));

  const whole = [topic.name === "steps" && linkBar("Steps", stepLinks, "chips"), cards];
  const content = h("div", { class: "stack" }, whole);
  const box = h("input", {
    type: "search",
    class: "reference-search",
    placeholder: "Search",
    "aria-label": "Search the reference",
    oninput: search,
  });

  function search() {
    const terms = box.value.toLowerCase().split(/\s+/).filter(Boolean);
    if (!terms.length) return fill(content, whole);
    // The overview only repeats the routes.
    const found = topics.slice(1).flatMap((other) => {
      const kept = other.cards().filter((section) => narrow(section, terms));
      return kept.length ? [h("h2", { class: "muted" }, other.title), kept] : [];
    });
    fill(content, found.length ? found : emptyState("No match", "Try fewer words."));
  }

  showCommand(topic.name === "steps" ? "/v1/steps" : "/openapi.yaml");
  requestAnimationFrame(() => cards.find(({ id }) => id === anchor)?.scrollIntoView());
  return [
    pageHeading(
      "API reference",
      "The console uses nothing but these routes.",
      box,
      h("a", { class: "button download", href: "openapi.yaml", download: "openapi.yaml" }, "openapi.yaml"),
    ),
    h(
      "div",
      { class: "split sidebar reference" },
      linkBar(
        "Topics",
        topics.map(({ name, title }) => ({
          href: `#/reference/${name}`,
          text: title,
          isCurrent: name === topic.name,
        })),
        "menu",
      ),
      content,
    ),
  ];
}
