/** Following a job until it ends, and saying how it went. */
import { jobPath, json } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { counted, duration, words } from "../common/format.js";
import { failure } from "./notices.js";
import { badge } from "./widgets.js";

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
export function isUnfinished(job) {
  return job.state === "queued" || job.state === "running";
}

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
 * Polls, soon at first since most jobs are quick.
 * @param {Job} job
 * @param {AbortSignal | undefined} signal
 * @param {(job: Job) => void} onProgress
 */
export async function follow(job, signal, onProgress) {
  for (let pause = 40; isUnfinished(job); pause = Math.min(pause * 1.5, 500)) {
    onProgress(job);
    await new Promise((resolve) => setTimeout(resolve, pause));
    job = await json(jobPath(job.id), { signal });
  }
  return job;
}

/** @param {Job} job */
export function activity({ state, progress }) {
  if (state === "queued") return "Waiting for a worker";
  if (!progress?.phase) return "Starting";
  const doing = [PHASES[progress.phase], progress.step].filter(Boolean).join(" ");
  return progress.rows ? `${doing} · ${counted(progress.rows, "row")}` : doing;
}

/**
 * A progress bar with a button to cancel.
 * @param {Job} job
 * @param {AbortSignal} signal
 */
export function progressPanel(job, signal) {
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  const status = h("span", { role: "status" });
  const refusal = h("div");
  const cancel = () =>
    json(jobPath(job.id, "cancel"), { method: "POST" }).catch((error) => fill(refusal, failure(error)));
  const element = h(
    "div",
    { class: "card stack" },
    h("div", { class: "row spread" }, status, h("button", { onclick: cancel }, "Cancel job")),
    bar,
    refusal,
  );
  const finished = follow(job, signal, (latest) => {
    status.textContent = activity(latest);
    if (latest.progress) bar.value = latest.progress.fraction;
  });
  return { element, finished };
}
