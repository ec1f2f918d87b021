/** The jobs, newest first. */
import { json } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { h } from "../common/dom.js";
import { moment, number, words } from "../common/format.js";
import { jobLink, problemCount, stateBadges, timeTaken } from "../widgets/jobs.js";
import { emptyState } from "../widgets/notices.js";
import { paged, table } from "../widgets/tables.js";
import { linkBar, pageHeading } from "../widgets/widgets.js";

const STATES = ["queued", "running", "succeeded", "failed", "cancelled"];
const PAGE_SIZE = 50;
const REFRESH_MILLISECONDS = 2000;
const COLUMNS = [
  { title: "Job", look: "data" },
  { title: "State", look: "data" },
  { title: "Submitted", look: "data" },
  { title: "Took", look: "data numeric" },
  { title: "Output rows", look: "data numeric" },
  { title: "Cycles", look: "numeric" },
  { title: "Problems", look: "numeric" },
];

/** @param {number | null} count */
function defects(count) {
  return h("span", { class: count ? "alarming" : "muted" }, number(count));
}

/** @param {Job} job */
function jobCells(job) {
  const outputs = Object.values(job.outputs);
  return [
    [
      h("a", { href: jobLink(job.id) }, job.name ?? "Unnamed"),
      "  ",
      h("code", { class: "muted bare" }, job.id.slice(0, 8)),
    ],
    h("span", { title: job.error?.detail }, stateBadges(job)),
    moment(job.created_at),
    timeTaken(job) ?? "–",
    number(outputs.length ? outputs.reduce((sum, output) => sum + (output.rows ?? 0), 0) : null),
    defects(job.cycles),
    defects(job.cycles === null ? null : problemCount(job)),
  ];
}

/** @param {Visit} visit */
export async function jobListPage({ query, signal }) {
  const state = query.get("state");
  showCommand("/v1/jobs", { query: { state } });

  /** @type {(cursor: string | null) => Promise<{jobs: Job[], next_cursor: string | null}>} */
  const load = (cursor) => json("/v1/jobs", { query: { state, cursor, limit: PAGE_SIZE }, signal });

  /** @param {{jobs: Job[]}} page */
  function render({ jobs }) {
    if (jobs.length) return h("div", { class: "card flush" }, table("Jobs", COLUMNS, jobs.map(jobCells)));
    return emptyState(
      state ? `No ${state} jobs` : "No jobs yet",
      h("a", { href: "#/" }, "Drop a file"),
      " to start one. Jobs sent with curl appear here too.",
    );
  }

  const filters = [null, ...STATES].map((name) => ({
    href: name ? `#/jobs?state=${name}` : "#/jobs",
    text: words(name ?? "all"),
    isCurrent: name === state,
  }));
  return [
    pageHeading("Jobs", "Newest first.", h("a", { class: "button primary", href: "#/" }, "New job")),
    linkBar("State", filters, "chips"),
    await paged("jobs", load, render, { signal, milliseconds: REFRESH_MILLISECONDS }),
  ];
}
