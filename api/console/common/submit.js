/** Submitting jobs: for real, just once however often it is asked for, or as a try that leaves nothing behind. */
import { jobPath, json, send } from "./api.js";
import { recall, remember } from "./memory.js";

/** @typedef {{path?: string, body: string | FormData, signal: AbortSignal}} Submission */

/** @param {Job} job */
export function isUnfinished(job) {
  return job.state === "queued" || job.state === "running";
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

/**
 * Tells one request from another. Two that it confuses are still told apart by the daemon, which refuses the second.
 * @param {string} path
 * @param {string | FormData} body
 */
function checksum(path, body) {
  const parts = typeof body === "string" ? [body] : [...body].flat();
  const facts = parts.map((part) =>
    part instanceof File ? [part.name, part.size, part.lastModified] : part,
  );
  let sum = 0;
  for (const character of JSON.stringify([path, facts]))
    sum = (Math.imul(sum, 31) + character.charCodeAt(0)) | 0;
  return sum;
}

/**
 * Runs a job and opens its page. Until that page is open, the same request has the same `Idempotency-Key`, so a
 * double click, or another try after a lost reply, gives the job that the first one made.
 * @param {Submission} submission
 */
export async function runJob({ path = "/v1/jobs", body, signal }) {
  const sum = checksum(path, body);
  const pending = recall("submission");
  const key = pending?.sum === sum ? pending.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
  remember("submission", { sum, key });
  const job = await json(path, { method: "POST", headers: { "Idempotency-Key": key }, body, signal });
  addEventListener("hashchange", () => remember("submission", null), { once: true });
  location.hash = `#/jobs/${job.id}`;
}

/** @type {Promise<unknown>} */
let lastTry = Promise.resolve();

/**
 * Runs a job dry, and then deletes it with the files that came with it. A try that the user has moved on from is
 * cancelled. Tries take turns, so quick changes use one worker, and those that are outdated by their turn never run.
 * @param {Submission} submission
 * @param {(job: Job) => void} onProgress
 * @param {(job: Job) => Promise<unknown>} [beforeDeleting]
 */
export function tryJob({ path = "/v1/jobs", body, signal }, onProgress, beforeDeleting) {
  const outcome = lastTry.then(async () => {
    signal.throwIfAborted();
    const accepted = await json(path, { method: "POST", query: { dry_run: true }, body });
    let isCancelled = false;
    const job = await follow(accepted, undefined, (latest) => {
      if (!signal.aborted) return onProgress(latest);
      // The job may end by itself just before this arrives.
      if (!isCancelled) send(jobPath(latest.id, "cancel"), { method: "POST" }).catch(() => {});
      isCancelled = true;
    });
    try {
      if (!signal.aborted) await beforeDeleting?.(job);
    } finally {
      await send(jobPath(job.id), { method: "DELETE" });
    }
    signal.throwIfAborted();
    return job;
  });
  lastTry = Promise.allSettled([outcome]);
  return outcome;
}
