/** The spec editor, for jobs of several steps. */
import { ApiError, json, parseJson } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { fill, h } from "../common/dom.js";
import { stepReports } from "../results/steps.js";
import { treeFigures } from "../results/tree.js";
import { jobLink, progressPanel } from "../widgets/jobs.js";
import { locate } from "./json-pointer.js";
import { emptyState, failure, latestOnly, loading, warningNotices } from "../widgets/notices.js";
import { card, dropZone, pageHeading } from "../widgets/widgets.js";

const KEY = "espalier.spec";
const STARTER = `{
  "name": "units",
  "steps": [
    {"name": "units", "op": "read", "rows": [
      {"id": "HQ", "parent": null, "closed": false},
      {"id": "North", "parent": "HQ", "closed": false},
      {"id": "Leeds", "parent": "North", "closed": false},
      {"id": "York", "parent": "North", "closed": true}
    ]},
    {"name": "open", "op": "filter", "input": "units",
     "condition": "NOT closed"},
    {"name": "tree", "op": "expand", "input": "open",
     "id": "id", "parent": "parent"}
  ]
}`;

/** @type {Map<string, File>} By the names that `read` steps call them. They outlast a visit to another page. */
const attached = new Map();

/**
 * Opens the editor on a spec.
 * @param {string} text
 */
export function editSpec(text) {
  sessionStorage.setItem(KEY, text);
  location.hash = "#/spec";
}

/**
 * The daemon refuses a file that no step reads, so only these are sent.
 * @param {string} text
 */
function filesNamedIn(text) {
  const named = [...text.matchAll(/"file"\s*:\s*"([^"]*)"/g)].map((match) => match[1]);
  return [...attached].filter(([part]) => named.includes(part));
}

/**
 * A file takes the place only of one with the same name.
 * @param {File} file
 */
function partName(file) {
  const earlier = [...attached].find(([, other]) => other.name === file.name);
  if (earlier) return earlier[0];
  const stem = file.name
    .normalize()
    .replace(/\.[^.]*$/, "")
    .replace(/[^\p{Letter}\p{Mark}\p{Number}_-]+/gu, "_")
    .replace(/^(spec)?$/, "data");
  let part = stem;
  for (let count = 2; attached.has(part); count++) part = `${stem}_${count}`;
  return part;
}

/**
 * The spec without its own `dry_run`, which the daemon would refuse beside the button's.
 * @param {string} text
 */
function withoutDryRun(text) {
  try {
    const { dry_run: isDry, ...spec } = parseJson(text);
    return isDry === undefined ? text : JSON.stringify(spec);
  } catch {
    return text; // The daemon says where it is malformed.
  }
}

/** @param {Job} job */
function dryRunReport(job) {
  const tree = job.steps.findLast((step) => step.op === "expand");
  return [
    job.state === "cancelled" && h("p", { class: "muted" }, "The dry run was cancelled."),
    job.state === "succeeded" &&
      card(
        "The dry run succeeded",
        h("a", { href: jobLink(job.id, "lineage") }, "See its lineage"),
        tree ? treeFigures(job, tree) : h("p", { class: "muted" }, "Nothing was published."),
      ),
    warningNotices(job.warnings),
    stepReports(job),
  ];
}

/** @param {Visit} visit */
export function specPage({ signal }) {
  const nextSignal = latestOnly(signal);
  const editor = h("textarea", {
    class: "editor",
    "aria-label": "Spec",
    spellcheck: "false",
    wrap: "off",
    oninput: update,
    onkeydown: onKey,
  });
  const fileList = h("ul", { class: "attachments" });
  const outcome = h(
    "div",
    { class: "stack", "aria-live": "polite" },
    emptyState(
      "Try it before you run it",
      "A dry run shows each step’s columns, guesses and first rows, and publishes nothing. ",
      h("a", { href: "#/reference/steps" }, "See every step and its options"),
      ".",
    ),
  );

  function update() {
    const files = filesNamedIn(editor.value);
    // A JSON string holds no line break, so this changes no value.
    const spec = editor.value.trim().replace(/\s*\n\s*/g, " ");
    showCommand("/v1/jobs", {
      query: { wait: "end" },
      ...(files.length
        ? { files: files.map(([part, file]) => [part, file.name]), fields: { spec } }
        : { body: spec }),
    });
    fill(
      fileList,
      [...attached].map(([part, file]) =>
        h(
          "li",
          { class: "row spread" },
          h("span", {}, file.name, " is ", h("code", {}, `"file": "${part}"`)),
          h(
            "button",
            { class: "quiet small", "aria-label": `Remove ${file.name}`, onclick: () => detach(part) },
            "Remove",
          ),
        ),
      ),
    );
    sessionStorage.setItem(KEY, editor.value);
  }

  /** @param {File[]} files */
  function attach(files) {
    for (const file of files) attached.set(partName(file), file);
    update();
  }

  /** @param {string} part */
  function detach(part) {
    attached.delete(part);
    update();
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit(true);
  }

  /**
   * Selects the place in the spec that an error is about.
   * @param {Problem} problem
   * @param {string} text As it was sent.
   */
  function pointAt({ code, pointer, location }, text) {
    if (text !== editor.value) return;
    const lines = text.split("\n");
    if (pointer) editor.setSelectionRange(...locate(text, pointer));
    else if (code === "malformed_json" && location?.row) {
      const end = lines.slice(0, location.row).join("\n").length;
      editor.setSelectionRange(end - (lines[location.row - 1] ?? "").length, end);
    } else return;
    editor.focus();
    const line = text.slice(0, editor.selectionStart).split("\n").length;
    editor.scrollTop = (line / lines.length) * editor.scrollHeight - editor.clientHeight / 2;
  }

  /** @param {boolean} isDry */
  async function submit(isDry) {
    const current = nextSignal();
    const text = editor.value;
    const body = new FormData();
    body.append("spec", isDry ? withoutDryRun(text) : text);
    for (const [part, file] of filesNamedIn(text)) body.append(part, file);
    fill(outcome, loading("Sending…"));
    /** @type {Job | undefined} */
    let job;
    try {
      const accepted = await json("/v1/jobs", {
        method: "POST",
        query: { dry_run: isDry || null },
        body,
        signal: current,
      });
      if (!isDry) return location.assign(jobLink(accepted.id));
      const panel = progressPanel(accepted, current);
      fill(outcome, panel.element);
      job = await panel.finished;
      if (job.state === "failed" && job.error) throw new ApiError(job.error);
      fill(outcome, dryRunReport(job));
    } catch (error) {
      if (current.aborted) return;
      fill(outcome, failure(error), job && dryRunReport(job));
      if (error instanceof ApiError) pointAt(error.problem, text);
    }
  }

  editor.value = sessionStorage.getItem(KEY) || STARTER;
  update();
  return [
    pageHeading(
      "Spec editor",
      "Read several files and tables, join them, and publish the result.",
      h(
        "button",
        { onclick: () => submit(true), title: "Ctrl+Enter", "aria-keyshortcuts": "Control+Enter" },
        "Dry run",
      ),
      h("button", { class: "primary", onclick: () => submit(false) }, "Run job"),
    ),
    h(
      "div",
      { class: "split even" },
      h(
        "div",
        { class: "stack" },
        editor,
        fileList,
        dropZone(
          { onFiles: attach, signal, multiple: true },
          h("span", {}, "Drop or choose the files that its steps read"),
        ),
      ),
      outcome,
    ),
  ];
}
