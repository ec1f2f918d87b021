/** A file's preview and the form beside it. Every change is tried in a dry run. */
import { ApiError, jobPath, json, send } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { fill, h } from "../common/dom.js";
import { readFields, redraw, ruleFields, shapeChoice, shapeFields, withRuleLabels } from "./draft-form.js";
import { counted, prettyJson } from "../common/format.js";
import { activity, follow, jobLink } from "../widgets/jobs.js";
import { errorNotice, failure, latestOnly, loading, warningNotices } from "../widgets/notices.js";
import { editSpec } from "../page-spec/page.js";
import { treeFigures } from "../results/tree.js";
import { dataTable } from "../widgets/tables.js";
import { card, pageHeading } from "../widgets/widgets.js";

const PREVIEW_ROWS = 50;

/** @type {Promise<unknown>} */
let lastTry = Promise.resolve();

/**
 * Runs a spec dry, and deletes the job even if the user has moved on. Tries take turns, so quick changes use
 * one worker, and those that are outdated before their turn never run.
 * @param {Settings} spec
 * @param {AbortSignal} signal
 * @param {(job: Job) => void} onProgress
 */
function tryOut(spec, signal, onProgress) {
  const outcome = lastTry.then(async () => {
    signal.throwIfAborted();
    const body = JSON.stringify({ ...spec, dry_run: true });
    const accepted = await json("/v1/jobs", { method: "POST", body });
    const job = await follow(accepted, undefined, (latest) => signal.aborted || onProgress(latest));
    await send(jobPath(job.id), { method: "DELETE" });
    signal.throwIfAborted();
    return job;
  });
  lastTry = Promise.allSettled([outcome]);
  return outcome;
}

/**
 * The user sees a form here, not a spec.
 * @param {Problem} problem
 * @returns {Problem}
 */
function inFormTerms(problem) {
  const hint =
    problem.code === "ambiguous_columns"
      ? "Choose the columns above, or say how else the hierarchy is written."
      : problem.hint && withRuleLabels(problem.hint);
  const detail = problem.code === "invalid_spec" ? withRuleLabels(problem.detail) : problem.detail;
  return { ...problem, detail, hint, step: undefined, pointer: undefined };
}

/**
 * What each column is used as.
 * @param {Settings} roles
 */
function columnRoles({ levels = [], ...others }) {
  const singles = Object.entries(others)
    .filter(([role]) => role !== "separator")
    .map(([role, name]) => [name, role]);
  return new Map([
    ...singles,
    ...levels.map((/** @type {string} */ name, /** @type {number} */ index) => [name, `level ${index}`]),
  ]);
}

/**
 * @param {import("./draft.js").Draft} draft
 * @param {StepType[]} types
 * @param {AbortSignal} signal
 * @param {Child} otherAction Goes in the heading.
 * @param {() => void} onSubmitted
 */
export function draftView(draft, types, signal, otherAction, onSubmitted) {
  /** @type {Preview | null} */
  let preview = null;
  /** @type {string[] | null} */
  let sheets = [];
  const nextRead = latestOnly(signal);
  const nextCheck = latestOnly(signal);
  const size = h("span");
  const rows = h("div", { class: "stack preview" }, loading("Reading the file…"));
  const readForm = h("div", { class: "fields" });
  const shapeForm = h("div", { class: "stack" });
  const rules = h(
    "details",
    {},
    h("summary", {}, "Roots, orphans and depth"),
    h("div", { class: "fields single" }, ruleFields(draft, types, check)),
  );
  const outcome = h("div", { class: "stack", "aria-live": "polite" });
  const runButton = h("button", { class: "primary", form: "naming", disabled: true }, "Run job");
  const nameInput = h("input", {
    value: draft.name,
    size: 16,
    required: true,
    pattern: "[a-z][a-z0-9_]{0,39}",
    title: "A lower-case letter, then up to 39 lower-case letters, digits and underscores",
    oninput: () => {
      draft.name = nameInput.value;
      showCurl();
    },
  });

  function showCurl() {
    showCommand("/v1/jobs", {
      files: [["file", draft.filename]],
      fields: draft.formFields(),
      query: { wait: "end" },
    });
  }

  function showRoles() {
    showCurl();
    redraw(shapeForm, [
      shapeChoice(draft, check),
      h("div", { class: "fields single" }, shapeFields(draft, types, preview?.columns ?? [], check)),
    ]);
    if (!preview) return;
    fill(
      rows,
      warningNotices(preview.warnings),
      dataTable("Preview", preview.columns, preview.rows, columnRoles(draft.roles)),
    );
  }

  async function read() {
    const current = nextRead();
    nextCheck();
    runButton.disabled = true;
    try {
      const query = { ...draft.read, limit: PREVIEW_ROWS };
      preview = /** @type {Preview} */ (
        await json(`/v1/uploads/${draft.upload}/preview`, { query, signal: current })
      );
      sheets = preview.sheets;
      draft.takeColumns(preview.columns);
    } catch (error) {
      if (current.aborted) return;
      preview = null;
      if (error instanceof ApiError && error.problem.location?.sheet && !sheets?.length) sheets = null;
      fill(rows, failure(error, read));
    }
    fill(
      size,
      preview && `${counted(preview.row_count, "row")} · ${counted(preview.columns.length, "column")}`,
    );
    redraw(readForm, readFields(draft, types, preview, sheets, read));
    check();
  }

  async function check() {
    const current = nextCheck();
    if (current.aborted) return;
    runButton.disabled = true;
    showRoles();
    if (!preview) return fill(outcome, h("p", { class: "muted" }, "The file must be read first."));
    if (draft.missing.length)
      return fill(outcome, h("p", { class: "muted" }, `Still to choose: ${draft.missing.join("; ")}.`));
    const status = loading("Trying it out…");
    fill(outcome, status);
    try {
      const job = await tryOut({ steps: draft.spec(undefined, draft.chosen).steps }, current, (latest) =>
        fill(status, `Trying it out: ${activity(latest)}`),
      );
      const tree = job.steps.find((step) => step.op === "expand");
      draft.takeGuesses(tree?.guesses ?? {});
      showRoles();
      const warnings = job.warnings.filter(({ code, step }) => code !== "guessed" && step !== "source");
      fill(
        outcome,
        job.error ? errorNotice(inFormTerms(job.error)) : tree && treeFigures(job, tree),
        warningNotices(warnings.map(inFormTerms)),
      );
      if (!rules.open && job.error?.hint && withRuleLabels(job.error.hint) !== job.error.hint) {
        rules.open = true;
        outcome.scrollIntoView({ block: "nearest" });
      }
      runButton.disabled = job.state !== "succeeded";
    } catch (error) {
      if (current.aborted) return;
      const isAboutForm = error instanceof ApiError && error.problem.pointer;
      fill(outcome, isAboutForm ? errorNotice(inFormTerms(error.problem)) : failure(error, check));
    }
  }

  /** @param {Event} event */
  async function run(event) {
    event.preventDefault();
    runButton.disabled = true;
    try {
      const job = await json("/v1/jobs", { method: "POST", body: JSON.stringify(draft.spec()), signal });
      onSubmitted();
      location.hash = jobLink(job.id);
    } catch (error) {
      fill(outcome, failure(error));
      runButton.disabled = false;
    }
  }

  read();
  return [
    pageHeading(
      draft.filename,
      "Check how the file is read and which columns make the hierarchy, then run.",
      otherAction,
      h("button", { onclick: () => editSpec(prettyJson(draft.spec())) }, "Edit as spec"),
      runButton,
    ),
    h(
      "div",
      { class: "split" },
      card("File", size, readForm, rows),
      h(
        "div",
        { class: "stack" },
        card("Hierarchy", null, shapeForm, rules),
        card(
          "Result",
          h("form", { id: "naming", onsubmit: run }, h("label", { class: "row" }, "Job name", nameInput)),
          outcome,
        ),
      ),
    ),
  ];
}
