/** Calling the public API. Addresses are relative, so the console works under a proxy's prefix. */
import { askForToken, currentToken } from "./token.js";

/** @typedef {{query?: Query, method?: string, headers?: Record<string, string>, body?: BodyInit, signal?: AbortSignal}} Call */

export class ApiError extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** A number that JavaScript would spell differently, such as 1.10 or a 20-digit integer. */
class ExactNumber extends Number {
  /** @param {string} digits */
  constructor(digits) {
    super(digits);
    this.digits = digits;
  }

  toString() {
    return this.digits;
  }

  toJSON() {
    return JSON.rawJSON(this.digits);
  }
}

/** @type {(key: string, value: unknown, context?: {source: string}) => unknown} */
const keepDigits = (_key, value, context) =>
  typeof value === "number" && context && context.source !== String(value)
    ? new ExactNumber(context.source)
    : value;

/** @param {string} text */
export function parseJson(text) {
  return JSON.parse(text, keepDigits);
}

/**
 * @param {string} path
 * @param {Query} query A list repeats its parameter; null and undefined are left out.
 */
export function address(path, query = {}) {
  const url = new URL(`.${path}`, location.href);
  for (const [name, value] of Object.entries(query))
    for (const item of [value ?? []].flat()) url.searchParams.append(name, String(item));
  return url.href;
}

/**
 * @param {string} job
 * @param {string[]} rest
 */
export function jobPath(job, ...rest) {
  return `/v1/jobs/${[job, ...rest].map(encodeURIComponent).join("/")}`;
}

/** @param {Response} response */
async function problemOf(response) {
  if (response.headers.get("Content-Type")?.startsWith("application/problem+json")) return response.json();
  return { title: "Unexpected reply", detail: `the server answered with status ${response.status}` };
}

/**
 * Why another token would help, if it would.
 * @param {number} status
 * @param {Problem} problem
 * @param {string} token
 */
function tokenNeed(status, problem, token) {
  if (problem.code === "forbidden") return "That token only reads jobs, and this needs a full one.";
  if (status !== 401) return null;
  return token ? "The daemon did not accept that token." : "This daemon needs a token.";
}

/**
 * Asks for a token when one is needed, and then tries again.
 * @param {string} path
 * @param {Call} call
 * @returns {Promise<Response>}
 */
export async function send(path, { query, ...init } = {}) {
  for (;;) {
    const token = currentToken();
    const headers = { ...init.headers, ...(token && { Authorization: `Bearer ${token}` }) };
    // The browser may keep a reply, but must ask the daemon before it shows that to another token.
    const response = await fetch(address(path, query), { ...init, headers, cache: "no-cache" }).catch(() => {
      init.signal?.throwIfAborted();
      throw new ApiError({
        title: "No connection",
        detail: "could not reach the daemon",
        hint: init.body
          ? "Check that it is still running. If a file has changed since you chose it, choose it again."
          : "Check that it is still running, then try again.",
      });
    });
    if (response.ok) return response;
    const problem = await problemOf(response);
    const reason = tokenNeed(response.status, problem, token);
    const mayRetry = reason && (token !== currentToken() || (await askForToken(reason)));
    init.signal?.throwIfAborted();
    if (!mayRetry) throw new ApiError(problem);
  }
}

/**
 * @param {string} path
 * @param {Call} [call]
 * @returns {Promise<any>}
 */
export async function json(path, call) {
  return parseJson(await (await send(path, call)).text());
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<StepType[]>}
 */
export async function stepTypes(signal) {
  return (await json("/v1/steps", { signal })).steps;
}
