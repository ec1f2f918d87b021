/** The spec editor, for jobs of several steps. */
import { ApiError, jobPath, json, parseJson } from "../common/api.js";
import { attach, attachmentItems, filesNamedIn, lookUpUploads, readsUploads } from "./attachments.js";
import { showCommand } from "../widgets/curl.js";
import { fill, h } from "../common/dom.js";
import { currentDraft, earlierDrafts, keepDraft, replaceDraft } from "./drafts.js";
import { clip } from "../common/format.js";
import { lineageView } from "../lineage/view.js";
import { stepReports } from "../results/steps.js";
import { runJob, tryJob } from "../common/submit.js";
import { treeFigures } from "../results/tree.js";
import { progressPanel } from "../widgets/jobs.js";
import { locate } from "./json-pointer.js";
import { emptyState, failure, latestOnly, loading, warningNotices } from "../widgets/notices.js";
import { card, dropZone, pageHeading } from "../widgets/widgets.js";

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

/**
 * The spec's `name`, or nothing if it has none or is malformed.
 * @param {string} text
 */
function nameIn(text) {
  try {
    return String(JSON.parse(text).name ?? "");
  } catch {
    return "";
  }
}

/**
 * Saves a spec under its own name, and opens its page.
 * @param {string} text
 * @param {AbortSignal} signal
 */
async function save(text, signal) {
  const name = nameIn(text) || prompt("Save it under which name?");
  if (!name) throw new ApiError({ title: "Not saved", detail: "a saved spec needs a name" });
  await json(`/v1/specs/${encodeURIComponent(name)}`, { method: "PUT", body: text, signal });
  location.hash = `#/specs/${name}`;
}

/**
 * @param {Job} job
 * @param {() => void} showLineage
 */
function dryRunReport(job, showLineage) {
  const tree = job.steps.findLast((step) => step.op === "expand");
  return [
    job.state === "cancelled" && h("p", { class: "muted" }, "The dry run was cancelled."),
    job.state === "succeeded" &&
      card(
        "The dry run succeeded",
        h("button", { class: "link", onclick: showLineage }, "See its lineage"),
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
  /** @type {File[]} Since this page was opened. */
  const dropped = [];
  let attaching = Promise.resolve();
  const earlier = h("select", { "aria-label": "Earlier drafts", onchange: restore });
  const lineagePane = h("div", { class: "stack" });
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
    fill(fileList, attachmentItems(editor.value, update));
    keepDraft(editor.value);
  }

  function openDraft() {
    editor.value = currentDraft();
    const titles = earlierDrafts().map((text) => clip(nameIn(text) || text.replace(/\s+/g, " "), 30));
    fill(
      earlier,
      ["Earlier drafts…", ...titles].map((title) => h("option", {}, title)),
    );
    earlier.hidden = !titles.length;
    update();
    lookUpUploads(editor.value, signal).then(() => signal.aborted || update());
  }

  function restore() {
    replaceDraft(earlierDrafts()[earlier.selectedIndex - 1]);
    openDraft();
  }

  /** @param {File[]} files */
  function onFiles(files) {
    dropped.push(...files);
    attaching = attaching.then(async () => {
      await lookUpUploads(editor.value, signal);
      if (signal.aborted) return;
      const text = files.reduce((spec, file) => attach(file, spec), editor.value);
      if (text !== editor.value) editor.value = text;
      update();
    });
  }

  /**
   * A newer file under another name would be passed over in silence, and the stored one published again.
   * @param {string} text
   */
  function acceptsUnreadFiles(text) {
    const read = filesNamedIn(text).map(([, file]) => file.name);
    const unread = dropped.map(({ name }) => name).filter((name) => !read.includes(name));
    return (
      !unread.length ||
      !readsUploads(text) ||
      confirm(`No step reads ${unread.join(", ")}. Run with the stored files?`)
    );
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit("try");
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

  /**
   * @param {FormData} body
   * @param {AbortSignal} current
   */
  async function tryOut(body, current) {
    const panel = progressPanel();
    /** @type {Lineage} */
    let lineage;
    fill(outcome, panel.element);
    const job = await tryJob({ body, signal: current }, panel.update, async ({ id, state }) => {
      if (state === "succeeded") lineage = await json(jobPath(id, "lineage"));
    });
    const report = dryRunReport(job, () => {
      fill(lineagePane, lineageView(lineage, null));
      lineagePane.scrollIntoView();
    });
    return { report, problem: job.state === "failed" && job.error };
  }

  /** @param {"try" | "run" | "save"} action */
  async function submit(action) {
    await attaching;
    const text = editor.value;
    if (action === "run" && !acceptsUnreadFiles(text)) return;
    const current = nextSignal();
    const body = new FormData();
    body.append("spec", action === "try" ? withoutDryRun(text) : text);
    for (const [part, file] of filesNamedIn(text)) body.append(part, file);
    fill(outcome, loading("Sending…"));
    fill(lineagePane);
    /** @type {Child} */
    let report;
    try {
      if (action === "run") return await runJob({ body, signal: current });
      if (action === "save") return await save(text, current);
      const tried = await tryOut(body, current);
      report = tried.report;
      if (tried.problem) throw new ApiError(tried.problem);
      fill(outcome, report);
    } catch (error) {
      if (current.aborted) return;
      fill(outcome, failure(error), report);
      if (error instanceof ApiError) pointAt(error.problem, text);
      outcome.firstElementChild?.scrollIntoView({ block: "nearest" });
    }
  }

  openDraft();
  return [
    pageHeading(
      "Spec editor",
      "Read several files and tables, join them, and publish the result.",
      earlier,
      h("button", { onclick: () => submit("save") }, "Save"),
      h(
        "button",
        { onclick: () => submit("try"), title: "Ctrl+Enter", "aria-keyshortcuts": "Control+Enter" },
        "Dry run",
      ),
      h("button", { class: "primary", onclick: () => submit("run") }, "Run job"),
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
          { onFiles, signal, multiple: true },
          h("span", {}, "Drop or choose the files that its steps read"),
        ),
      ),
      outcome,
    ),
    lineagePane,
  ];
}
