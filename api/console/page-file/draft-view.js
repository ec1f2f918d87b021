/** A file's preview and the form beside it. Every change is tried in a dry run. */
import { ApiError, json } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { fill, h } from "../common/dom.js";
import {
  evidence,
  inFormTerms,
  readFields,
  redraw,
  ruleFields,
  shapeChoices,
  shapeFields,
  typeFields,
} from "./draft-form.js";
import { counted, moment, prettyJson } from "../common/format.js";
import { runJob, tryJob } from "../common/submit.js";
import { activity, jobLink } from "../widgets/jobs.js";
import {
  errorNotice,
  failure,
  latestOnly,
  loading,
  showFailure,
  warningNotices,
} from "../widgets/notices.js";
import { editSpec } from "../page-spec/drafts.js";
import { treeFigures } from "../results/tree.js";
import { dataTable } from "../widgets/tables.js";
import { card, pageHeading } from "../widgets/widgets.js";

/** @typedef {import("./draft.js").Draft} Draft */

const PREVIEW_ROWS = 50;
const COLUMN_ROLES = ["id", "child", "parent", "label", "path", "code", "names", "depth"];

/**
 * What each column is used as.
 * @param {Settings} roles
 * @returns {Map<string, string>}
 */
function columnRoles(roles) {
  return new Map([
    ...COLUMN_ROLES.flatMap((role) =>
      [roles[role] ?? []].flat().map((name) => [name, role === "names" ? "label" : role]),
    ),
    ...(roles.levels ?? []).map((/** @type {string} */ name, /** @type {number} */ index) => [
      name,
      `level ${index}`,
    ]),
  ]);
}

/**
 * Says so if the dry run found the rows to be dated, or to be several hierarchies.
 * @param {Settings} guesses
 */
function scopeNote({ valid, by = [] }) {
  const notes = [
    valid && `Dated by ${[valid.from, valid.to].filter(Boolean).join(" and ")}.`,
    by.length > 0 && `A hierarchy for each ${[by].flat().join(" and ")}.`,
  ].filter(Boolean);
  return notes.length > 0 && h("p", { class: "muted" }, notes.join(" "));
}

/**
 * The job's name, with a notice if it would be taken over from an earlier job.
 * @param {Draft} draft
 * @param {AbortSignal} signal
 * @param {() => void} onChange
 */
function nameControl(draft, signal, onChange) {
  const nextSignal = latestOnly(signal);
  const notice = h("div");
  const input = h("input", {
    value: draft.name,
    size: 16,
    required: true,
    pattern: "[a-z][a-z0-9_]{0,39}",
    title: "A lower-case letter, then up to 39 lower-case letters, digits and underscores",
    oninput: () => {
      draft.name = input.value;
      onChange();
      lookForOwner();
    },
  });

  async function lookForOwner() {
    const current = nextSignal();
    fill(notice);
    if (!input.validity.valid) return;
    try {
      const query = { name: draft.name, state: "succeeded", limit: 1 };
      const [owner] = (await json("/v1/jobs", { query, signal: current })).jobs;
      if (!owner || owner.dry_run) return;
      const link = h("a", { href: jobLink(owner.id) }, `the job of ${moment(owner.created_at)}`);
      fill(
        notice,
        h(
          "p",
          { class: "notice warning" },
          `“${draft.name}” now means `,
          link,
          ". This one will take the name over.",
        ),
      );
    } catch (error) {
      fill(notice, failure(error));
    }
  }

  lookForOwner();
  return { input, notice };
}

/**
 * Fetches previews of the draft's file, each just once.
 * @param {Draft} draft
 */
function previewer(draft) {
  /** @type {Map<string, Preview>} */
  const known = new Map();
  return async (/** @type {Settings} */ options, /** @type {AbortSignal} */ signal) => {
    const key = JSON.stringify(options);
    const query = { ...options, types: JSON.stringify(options.types), limit: PREVIEW_ROWS };
    /** @type {Preview} */
    const preview = known.get(key) ?? (await json(`/v1/uploads/${draft.upload}/preview`, { query, signal }));
    signal.throwIfAborted();
    known.set(key, preview);
    return preview;
  };
}

/**
 * @param {Draft} draft
 * @param {StepType[]} types
 * @param {AbortSignal} signal
 * @param {Child} otherAction Goes in the heading.
 */
export function draftView(draft, types, signal, otherAction) {
  /** @type {Preview | null} As the job would read the file. */
  let preview = null;
  /** @type {Column[]} The file's own, when it could last be read. */
  let columns = [];
  /** @type {string[] | null} */
  let sheets = [];
  /** @type {Settings} */
  let tried = {};
  const previewWith = previewer(draft);
  const nextSignal = latestOnly(signal);
  const size = h("span");
  const notices = h("div", { class: "stack" }, loading("Reading the file…"));
  const rows = h("div", { class: "stack preview" });
  const [readForm, rareForm, typeForm] = [1, 2, 3].map(() => h("div", { class: "fields" }));
  const [shapeForm, ruleForm] = [1, 2].map(() => h("div", { class: "fields single" }));
  const shapes = h("div", {
    class: "shapes",
    role: "radiogroup",
    "aria-label": "How the hierarchy is written",
  });
  const readings = h("div", { class: "readings" });
  const folds = [
    h("details", {}, h("summary", {}, "Column types"), typeForm),
    h("details", {}, h("summary", {}, "More options"), rareForm),
    h("details", {}, h("summary", {}, "Roots, orphans and depth"), ruleForm),
  ];
  const outcome = h("div", { class: "stack", "aria-live": "polite" });
  const runButton = h("button", { class: "primary", form: "naming", disabled: true }, "Run job");
  const name = nameControl(draft, signal, keep);

  function keep() {
    draft.keep();
    showCommand("/v1/jobs", {
      files: [["file", draft.filename]],
      fields: { spec: JSON.stringify(draft.spec({ file: "file" })) },
      query: { wait: "end" },
    });
  }

  function draw() {
    keep();
    const { common, rare } = readFields(draft, types, preview, sheets, refresh);
    redraw(readForm, common);
    redraw(rareForm, rare);
    redraw(typeForm, typeFields(draft, columns, refresh));
    redraw(shapes, shapeChoices(draft, refresh));
    redraw(shapeForm, shapeFields(draft, types, columns, tried, refresh));
    redraw(ruleForm, ruleFields(draft, types, refresh));
    fill(readings, preview && evidence(draft));
    fill(size, preview && `${counted(preview.row_count, "row")} · ${counted(columns.length, "column")}`);
    const { scrollLeft = 0, scrollTop = 0 } = rows.firstElementChild ?? {};
    fill(
      rows,
      preview &&
        dataTable("Preview", preview.columns, preview.rows, columnRoles({ ...tried, ...draft.roles })),
    );
    rows.firstElementChild?.scrollTo(scrollLeft, scrollTop);
  }

  /**
   * Unfolds the controls that it names.
   * @param {Problem} problem
   */
  function refusal(problem) {
    const worded = inFormTerms(draft, problem);
    for (const fold of folds)
      for (const label of fold.querySelectorAll("summary, label > span"))
        fold.open ||= Boolean(worded.hint?.includes(`“${label.textContent}”`));
    return errorNotice(worded);
  }

  /**
   * @param {unknown} error
   * @returns {Child}
   */
  function explain(error) {
    const isAboutForm = error instanceof ApiError && [400, 422].includes(Number(error.problem.status));
    return isAboutForm ? refusal(error.problem) : failure(error, refresh);
  }

  /**
   * The readings come from the file as the user has it read. A reading may then add options of its own.
   * @param {AbortSignal} current
   */
  async function read(current) {
    try {
      const plain = await previewWith(draft.ownReadOptions, current);
      ({ columns, sheets } = plain);
      draft.takePreview(plain);
      const actual = await previewWith(draft.readOptions, current);
      if (actual.columns.length > columns.length) draft.depthColumn = actual.columns[columns.length].name;
      if (actual !== preview)
        fill(notices, warningNotices(actual.warnings.map((warning) => inFormTerms(draft, warning))));
      preview = actual;
      draw();
    } catch (error) {
      if (current.aborted) return;
      preview = null;
      if (error instanceof ApiError && error.problem.location?.sheet && !sheets?.length) sheets = null;
      draw();
      fill(notices, explain(error));
      notices.scrollIntoView({ block: "nearest" });
    }
  }

  /** @param {AbortSignal} current */
  async function tryOut(current) {
    const status = loading("Trying it out…");
    fill(outcome, status);
    const body = JSON.stringify({ steps: draft.spec().steps });
    const job = await tryJob({ body, signal: current }, (latest) =>
      fill(status, `Trying it out: ${activity(latest)}`),
    );
    const tree = job.steps.find((step) => step.op === "expand");
    tried = tree?.guesses ?? {};
    draw();
    // The preview has shown those of `read`.
    const warnings = job.warnings.filter(({ code, step }) => code !== "guessed" && step !== "source");
    fill(
      outcome,
      job.error ? refusal(job.error) : tree && [treeFigures(job, tree), scopeNote(tried)],
      warningNotices(warnings.map((warning) => inFormTerms(draft, warning))),
    );
    runButton.disabled = job.state !== "succeeded";
  }

  async function refresh() {
    const current = nextSignal();
    if (current.aborted) return;
    runButton.disabled = true;
    tried = {};
    keep();
    await read(current);
    if (current.aborted) return;
    if (!preview) return fill(outcome, h("p", { class: "muted" }, "The file must be read first."));
    if (draft.missing.length)
      return fill(outcome, h("p", { class: "muted" }, `Still to choose: ${draft.missing.join("; ")}.`));
    await tryOut(current).catch((error) => current.aborted || fill(outcome, explain(error)));
  }

  function sharedSpec() {
    draft.isShared = true;
    draft.keep();
    return draft.spec();
  }

  /** @param {Event} event */
  function run(event) {
    event.preventDefault();
    runJob({ body: JSON.stringify(sharedSpec()), signal }).catch((error) => showFailure(outcome, error));
  }

  refresh();
  const naming = h(
    "form",
    { id: "naming", onsubmit: run },
    h("label", { class: "row" }, "Job name", name.input),
  );
  const verdict = card("Result", naming, outcome, name.notice);
  verdict.classList.add("verdict");
  return [
    pageHeading(
      draft.filename,
      "Check how the file is read and which columns make the hierarchy, then run.",
      otherAction,
      h("button", { onclick: () => editSpec(prettyJson(sharedSpec())) }, "Edit as spec"),
      runButton,
    ),
    h(
      "div",
      { class: "split" },
      card("File", size, readForm, folds[0], folds[1], notices, rows),
      h("div", { class: "stack" }, card("Hierarchy", null, shapes, shapeForm, folds[2], readings), verdict),
    ),
  ];
}
