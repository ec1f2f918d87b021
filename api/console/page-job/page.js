/** One job: its progress while it runs, and then its results, a tab at a time. */
import { jobPath, json, send } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { fill, h } from "../common/dom.js";
import { downloadLinks, stemOf } from "../widgets/download.js";
import { moment, number, prettyJson } from "../common/format.js";
import { cyclesTab } from "../results/cycles.js";
import { follow, isUnfinished, runJob } from "../common/submit.js";
import { currentToken } from "../common/token.js";
import { checksTab, failureOutputs } from "./checks.js";
import { remedyButtons } from "./remedies.js";
import { outputsTab } from "./outputs.js";
import { problemsTab } from "./problems.js";
import { stepsTab } from "../results/steps.js";
import { treeTab } from "../results/tree.js";
import { jobLink, problemCount, progressPanel, stateBadges, timeTaken } from "../widgets/jobs.js";
import { LINEAGE_FORMATS, lineageView } from "../lineage/view.js";
import { deferred, errorNotice, failure, showFailure, warningNotice } from "../widgets/notices.js";
import { editSpec } from "../page-spec/drafts.js";
import { badge, linkBar, pageHeading } from "../widgets/widgets.js";

/**
 * @typedef {object} Tab
 * @property {string} name
 * @property {string} title
 * @property {boolean} applies
 * @property {(job: Job, visit: Visit) => Child | Promise<Child>} view
 * @property {number} [count]
 */

/** @type {{job: Job, token: string} | null} A job that has ended does not change, so its tabs share one reply. */
let lastEnded = null;

/** @type {Tab["view"]} */
async function lineageTab(job, { signal }) {
  const path = jobPath(job.id, "lineage");
  showCommand(path);
  return lineageView(
    await json(path, { signal }),
    downloadLinks({ what: "lineage", of: stemOf(job), formats: [...LINEAGE_FORMATS, "openlineage"], path }),
  );
}

/** @type {Tab["view"]} */
function warningsTab(job) {
  return job.warnings.map(warningNotice);
}

/**
 * @param {Job} job
 * @returns {Tab[]}
 */
function tabsOf(job) {
  const succeeded = job.state === "succeeded";
  const hasResults = !job.dry_run && job.state !== "cancelled";
  const hasTree = hasResults && succeeded && job.steps.some((step) => step.op === "expand");
  const problems = problemCount(job);
  const failures = failureOutputs(job).reduce((sum, [, { rows }]) => sum + Number(rows), 0);
  return [
    { name: "tree", title: "Tree", applies: hasTree, view: treeTab },
    { name: "checks", title: "Failed checks", applies: failures > 0, view: checksTab, count: failures },
    {
      name: "cycles",
      title: "Cycles",
      applies: hasTree || (hasResults && Boolean(job.cycles)),
      view: cyclesTab,
      count: job.cycles ?? 0,
    },
    {
      name: "problems",
      title: "Problems",
      applies: hasTree || (hasResults && problems > 0),
      view: problemsTab,
      count: problems,
    },
    {
      name: "warnings",
      title: "Warnings",
      applies: job.warnings.length > 0,
      view: warningsTab,
      count: job.warnings.length,
    },
    {
      name: "outputs",
      title: "Outputs",
      applies: hasResults && Object.keys(job.outputs).length > 0,
      view: outputsTab,
    },
    { name: "lineage", title: "Lineage", applies: succeeded, view: lineageTab },
    { name: "steps", title: "Steps", applies: true, view: stepsTab },
  ].filter((tab) => tab.applies);
}

/**
 * The spec, to be run for real.
 * @param {Job} job
 */
function editableSpec(job) {
  const spec = { ...job.spec };
  delete spec.dry_run;
  return spec;
}

/**
 * @param {Job} job
 * @param {AbortSignal} signal
 */
function heading(job, signal) {
  const refusal = h("div");

  async function remove() {
    if (!confirm("Delete this job and its results?")) return;
    try {
      await send(jobPath(job.id), { method: "DELETE", signal });
      lastEnded = null;
      location.hash = "#/jobs";
    } catch (error) {
      showFailure(refusal, error);
    }
  }

  const runAgain = () =>
    runJob({ body: JSON.stringify(job.spec), signal }).catch((error) => showFailure(refusal, error));
  const took = timeTaken(job);
  return [
    pageHeading(
      job.name ?? "Unnamed job",
      h(
        "span",
        { class: "row" },
        !isUnfinished(job) && stateBadges(job),
        moment(job.created_at),
        took && ` · took ${took}`,
      ),
      h("button", { onclick: () => editSpec(prettyJson(editableSpec(job))) }, "Edit spec"),
      ["failed", "cancelled"].includes(job.state) && h("button", { onclick: runAgain }, "Run again"),
      !isUnfinished(job) && h("button", { onclick: remove }, "Delete"),
    ),
    refusal,
  ];
}

/**
 * @param {Job} job
 * @param {Visit} visit
 */
function finishedJob(job, visit) {
  lastEnded = { job, token: currentToken() };
  const tabs = tabsOf(job);
  const current = tabs.find((tab) => tab.name === visit.path[1]) ?? tabs[0];
  const links = tabs.map((tab) => ({
    href: jobLink(job.id, tab.name),
    text: [
      tab.title,
      Boolean(tab.count) && badge(number(tab.count), tab.name === "warnings" ? "caution" : "bad"),
    ],
    isCurrent: tab === current,
  }));
  return [
    heading(job, visit.signal),
    job.state === "failed" &&
      job.error &&
      errorNotice(job.error, remedyButtons(editableSpec(job), job.error)),
    linkBar("Views of the job", links, "tabs"),
    deferred(() => current.view(job, visit)),
  ];
}

/** @param {Visit} visit */
export async function jobPage(visit) {
  const path = jobPath(visit.path[0]);
  showCommand(path);
  const known = lastEnded?.token === currentToken() ? lastEnded.job : null;
  if (visit.path[1] && known?.id === visit.path[0]) return finishedJob(known, visit);
  /** @type {Job} */
  const job = await json(path, { signal: visit.signal });
  if (!isUnfinished(job)) return finishedJob(job, visit);

  const content = h("div", { class: "stack" });
  function watch() {
    const panel = progressPanel();
    fill(content, heading(job, visit.signal), panel.element);
    follow(job, visit.signal, panel.update).then(
      (ended) => fill(content, finishedJob(ended, visit)),
      (error) => panel.element.replaceWith(failure(error, watch) ?? ""),
    );
  }
  showCommand(path, { query: { wait: "end" } });
  watch();
  return content;
}
