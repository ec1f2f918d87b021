/** Saying where a row of the data is, in the words of the file that it came from. */

/**
 * @param {Job} job
 * @param {string | null} source A `read` step.
 * @param {number} row
 */
export function rowName(job, source, row) {
  const format = job.spec.steps?.find((/** @type {Settings} */ step) => step.name === source)?.format;
  return `${format === "csv" || format === "ndjson" ? "line" : "row"} ${row}`;
}

/**
 * @param {Job} job
 * @param {{source?: string | null, row?: number | null}} place
 */
export function placeName(job, { source = null, row = null }) {
  if (row === null) return "";
  const { file = source, sheet } = job.steps.find((step) => step.name === source)?.summary ?? {};
  return [file, sheet && sheet !== "*" && `sheet ${sheet}`, rowName(job, source, row)]
    .filter(Boolean)
    .join(", ");
}
