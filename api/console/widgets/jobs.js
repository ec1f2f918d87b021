/** Saying how a job is getting on, and how it went. */
import { jobPath, json } from "../common/api.js";
import { h } from "../common/dom.js";
import { counted, duration, words } from "../common/format.js";
import { showFailure } from "./notices.js";
import { badge, linkBar } from "./widgets.js";

/** @type {Record<string, string>} */
const PHASES = {
  read: "Reading",
  run: "Running",
  store: "Storing",
  index: "Indexing",
  publish: "Publishing",
};
const STATE_TONES = { queued: "", running: "busy", succeeded: "good", failed: "bad", cancelled: "" };

/** @param {Job} job */
export function stateBadges(job) {
  return [badge(words(job.state), STATE_TONES[job.state]), job.dry_run && [" ", badge("Dry run")]];
}

/** @param {Job} job */
export function timeTaken({ started_at, finished_at }) {
  return started_at && finished_at && duration((Date.parse(finished_at) - Date.parse(started_at)) / 1000);
}

/** @param {Job} job */
export function problemCount(job) {
  return Object.values(job.problems).reduce((sum, count) => sum + count, 0);
}

/**
 * The address of a view of a job in the console.
 * @param {string} id
 * @param {Record<string, string>} query
 */
export function jobLink(id, view = "", query = {}) {
  const search = String(new URLSearchParams(query));
  return `#/jobs/${id}${view && `/${view}`}${search && `?${search}`}`;
}

/**
 * The names of a job's hierarchies, even of those that it failed on.
 * @param {Job} job
 * @returns {string[]}
 */
export function expandSteps(job) {
  return (job.spec.steps ?? []).flatMap((/** @type {Settings} */ { op, name }) =>
    op === "expand" ? [name] : [],
  );
}

/**
 * Links that narrow a view to one hierarchy, if the job has several.
 * @param {Job} job
 * @param {string} view
 * @param {string | null} current
 */
export function stepFilter(job, view, current) {
  const links = [null, ...expandSteps(job)].map((step) => ({
    href: jobLink(job.id, view, step ? { step } : {}),
    text: step ?? "All steps",
    isCurrent: step === current,
  }));
  return links.length > 2 && linkBar("Hierarchy", links, "chips");
}

/** @param {Job} job */
export function activity({ state, progress }) {
  if (state === "queued") return "Waiting for a worker";
  if (!progress?.phase) return "Starting";
  const doing = [PHASES[progress.phase], progress.step].filter(Boolean).join(" ");
  return progress.rows ? `${doing} · ${counted(progress.rows, "row")}` : doing;
}

/** A progress bar with a button to cancel. Call `update` with the job as it goes on. */
export function progressPanel() {
  let id = "";
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  const status = h("span", { role: "status" }, "Sending…");
  const refusal = h("div");
  const cancel = () =>
    json(jobPath(id, "cancel"), { method: "POST" }).catch((error) => showFailure(refusal, error));
  const button = h("button", { onclick: cancel, disabled: true }, "Cancel job");

  /** @param {Job} job */
  function update(job) {
    id = job.id;
    button.disabled = false;
    status.textContent = activity(job);
    // The fraction stands still while results are written, so the bar then just shows that work goes on.
    if (job.progress && ["read", "run", null].includes(job.progress.phase)) bar.value = job.progress.fraction;
    else bar.removeAttribute("value");
  }

  const element = h(
    "div",
    { class: "card stack" },
    h("div", { class: "row spread" }, status, button),
    bar,
    refusal,
  );
  return { element, update };
}
