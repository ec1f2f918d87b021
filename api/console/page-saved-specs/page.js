/** The saved specs, and a form that runs one with its parameters and files. */
import { json, send } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { h } from "../common/dom.js";
import { moment, prettyJson } from "../common/format.js";
import { runJob } from "../common/submit.js";
import { editSpec } from "../page-spec/drafts.js";
import { emptyState, showFailure } from "../widgets/notices.js";
import { paged, table } from "../widgets/tables.js";
import { card, pageHeading } from "../widgets/widgets.js";

const PAGE_SIZE = 50;
const COLUMNS = [{ title: "Spec" }, { title: "Version", look: "numeric" }, { title: "Saved", look: "data" }];
const SOURCES = ["upload", "table", "rows", "job"];

/**
 * A blank control counts as not given, so the parameter's default applies.
 * @param {[string, Settings]} parameter
 */
function parameterField([name, { type, description, default: fallback }]) {
  const attributes = { name: `param.${name}`, required: fallback === undefined };
  const control =
    type === "boolean"
      ? h(
          "select",
          attributes,
          ["", "true", "false"].map((value) => h("option", {}, value)),
        )
      : h("input", { ...attributes, type: type === "date" ? "date" : "text", placeholder: type });
  const notes = [description, (fallback ?? null) !== null && `Default: ${fallback}`].filter(Boolean);
  return h(
    "label",
    { class: "field" },
    h("span", {}, name),
    control,
    notes.length > 0 && h("small", {}, notes.join(" · ")),
  );
}

/**
 * The names of the files that a spec reads. A short form reads `file`, unless it has another source.
 * @param {Settings} spec
 * @returns {string[]}
 */
function fileParts(spec) {
  if (!spec.steps) return SOURCES.some((source) => source in spec) ? [] : [spec.file ?? "file"];
  const parts = spec.steps.map((/** @type {Settings} */ step) => step.file);
  return [...new Set(parts)].filter((part) => typeof part === "string");
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
async function runPage(name, signal) {
  const path = `/v1/specs/${encodeURIComponent(name)}`;
  /** @type {SavedSpec} */
  const { spec, version, saved_at } = await json(path, { signal });
  const refusal = h("div");
  const parameters = Object.entries(spec.params ?? {});
  const parts = fileParts(spec);
  const form = h(
    "form",
    { class: "stack", oninput: showCurl, onsubmit: run },
    parameters.map(parameterField),
    parts.map((part) =>
      h(
        "label",
        { class: "field" },
        h("span", {}, `File “${part}”`),
        h("input", { type: "file", name: part, required: true }),
      ),
    ),
    !parameters.length && !parts.length && h("p", { class: "muted" }, "It takes no parameters or files."),
    refusal,
    h("p", {}, h("button", { class: "primary" }, "Run job")),
  );

  function showCurl() {
    const entries = [...new FormData(form)];
    const fields = Object.fromEntries(entries.filter(([, value]) => typeof value === "string" && value));
    showCommand(`${path}/jobs`, {
      query: { wait: "end" },
      files: entries.flatMap(([part, file]) => (file instanceof File ? [[part, file.name || part]] : [])),
      fields,
      body: parts.length || Object.keys(fields).length ? undefined : "",
    });
  }

  /** @param {Event} event */
  function run(event) {
    event.preventDefault();
    const body = parameters.length || parts.length ? new FormData(form) : "";
    runJob({ path: `${path}/jobs?version=${version}`, body, signal }).catch((error) =>
      showFailure(refusal, error),
    );
  }

  async function remove() {
    if (!confirm("Delete this spec and all its versions? Its jobs stay.")) return;
    try {
      await send(path, { method: "DELETE", signal });
      location.hash = "#/specs";
    } catch (error) {
      showFailure(refusal, error);
    }
  }

  showCurl();
  return [
    pageHeading(
      name,
      `Version ${version}, saved ${moment(saved_at)}`,
      h("button", { onclick: () => editSpec(prettyJson({ name, ...spec })) }, "Edit spec"),
      h("button", { onclick: remove }, "Delete"),
    ),
    h(
      "div",
      { class: "split even" },
      card("Run it", null, form),
      card("Spec", null, h("pre", { tabindex: 0 }, prettyJson(spec))),
    ),
  ];
}

/** @param {Visit} visit */
export async function savedSpecsPage({ path: [name], signal }) {
  if (name) return runPage(name, signal);
  showCommand("/v1/specs");
  /** @type {(cursor: string | null) => Promise<{specs: SavedSpec[], next_cursor: string | null}>} */
  const load = (cursor) => json("/v1/specs", { query: { cursor, limit: PAGE_SIZE }, signal });
  const cells = (/** @type {SavedSpec} */ spec) => [
    h("a", { href: `#/specs/${spec.name}` }, spec.name),
    spec.version,
    moment(spec.saved_at),
  ];
  return [
    pageHeading("Saved specs", "Run one with today’s files and parameters."),
    await paged("specs", load, ({ specs }) =>
      specs.length
        ? h("div", { class: "card flush" }, table("Saved specs", COLUMNS, specs.map(cells)))
        : emptyState("No saved specs", "Save one in ", h("a", { href: "#/spec" }, "the editor"), "."),
    ),
  ];
}
