/** The files that a spec reads: those dropped on the editor, and the uploads that an earlier job's spec names. */
import { json } from "../common/api.js";
import { h } from "../common/dom.js";
import { moment } from "../common/format.js";
import { badge } from "../widgets/widgets.js";

const FILE_OPTION = /"file"\s*:\s*"([^"]*)"/g;
const UPLOAD_OPTION = /"upload"\s*:\s*"([0-9a-f-]{36})"/g;

/** @type {Map<string, File>} By the names that `read` steps call them. They outlast a visit to another page. */
const attached = new Map();
/** @type {Map<string, Upload>} By id. An upload never changes. */
const uploads = new Map();

/**
 * @param {string} text
 * @param {RegExp} option
 */
function valuesOf(text, option) {
  return [...new Set([...text.matchAll(option)].map((match) => match[1]))];
}

/**
 * The daemon refuses a file that no step reads, so only these are sent.
 * @param {string} text
 */
export function filesNamedIn(text) {
  const named = valuesOf(text, FILE_OPTION);
  return [...attached].filter(([part]) => named.includes(part));
}

/** @param {string} text */
export function readsUploads(text) {
  return valuesOf(text, UPLOAD_OPTION).length > 0;
}

/**
 * Learns the names of the uploads that a spec reads. Running it reports one that is gone.
 * @param {string} text
 * @param {AbortSignal} signal
 */
export async function lookUpUploads(text, signal) {
  const unknown = valuesOf(text, UPLOAD_OPTION).filter((id) => !uploads.has(id));
  await Promise.allSettled(
    unknown.map(async (id) => uploads.set(id, await json(`/v1/uploads/${id}`, { signal }))),
  );
}

/**
 * A file takes the place only of one with the same name.
 * @param {File} file
 */
function partName(file) {
  const earlier = [...attached].find(([, other]) => other.name === file.name);
  if (earlier) return earlier[0];
  const stem = file.name
    .normalize()
    .replace(/\.[^.]*$/, "")
    .replace(/[^\p{Letter}\p{Mark}\p{Number}_-]+/gu, "_")
    .replace(/^(spec)?$/, "data");
  let part = stem;
  for (let count = 2; attached.has(part); count++) part = `${stem}_${count}`;
  return part;
}

/**
 * Attaches a file, and gives the spec with that file in place of any upload of its name.
 * @param {File} file
 * @param {string} text
 */
export function attach(file, text) {
  const part = partName(file);
  attached.set(part, file);
  return text.replace(UPLOAD_OPTION, (option, id) =>
    uploads.get(id)?.filename?.normalize() === file.name.normalize() ? `"file": "${part}"` : option,
  );
}

/**
 * A line for each file that is attached, stored or still to be dropped.
 * @param {string} text
 * @param {() => void} onChange
 */
export function attachmentItems(text, onChange) {
  const named = valuesOf(text, FILE_OPTION);
  const detach = (/** @type {string} */ part) => attached.delete(part) && onChange();
  return [
    valuesOf(text, UPLOAD_OPTION).map((id) => {
      const upload = uploads.get(id);
      if (!upload) return null;
      const advice = ` is read as it was uploaded on ${moment(upload.created_at)}. Drop a newer one to replace it.`;
      return h("li", {}, upload.filename ?? "A file", h("span", { class: "muted" }, advice));
    }),
    [...attached].map(([part, file]) =>
      h(
        "li",
        { class: "row spread" },
        h(
          "span",
          {},
          [file.name, " is ", h("code", {}, `"file": "${part}"`)],
          !named.includes(part) && [" ", badge("No step reads it", "caution")],
        ),
        h(
          "button",
          { class: "quiet small", "aria-label": `Remove ${file.name}`, onclick: () => detach(part) },
          "Remove",
        ),
      ),
    ),
    named.map(
      (part) => !attached.has(part) && h("li", { class: "muted" }, `Still to drop: the file “${part}”.`),
    ),
  ];
}
