/** Numbers, times and names, as people read them. */

const NUMBER = new Intl.NumberFormat("en");
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {number | null | undefined} value */
export function number(value) {
  return value === null || value === undefined ? "–" : NUMBER.format(value);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun, plural = `${noun}s`) {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 0.001) return "< 1 ms";
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1000) return counted(bytes, "byte");
  return bytes < 1e6 ? `${Math.round(bytes / 1000)} kB` : `${number(Math.round(bytes / 1e5) / 10)} MB`;
}

/** @param {string} time In RFC 3339. */
export function moment(time) {
  return MOMENT.format(new Date(time));
}

/**
 * A quoted name at the start keeps its spelling.
 * @param {string} text
 */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * "below_cycle" as "Below cycle".
 * @param {string} name
 */
export function words(name) {
  return capitalised(name.replaceAll("_", " "));
}

/**
 * @param {string} text
 * @param {number} most Characters.
 */
export function clip(text, most) {
  const characters = [...text];
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : text;
}

/**
 * JSON with each list or object on one line where that fits, so that a step reads as a line.
 * @param {any} value
 * @returns {string}
 */
export function prettyJson(value, indent = "") {
  const flat = JSON.stringify(value, null, 1).replace(/,\n */g, ", ").replace(/\n */g, "");
  if (indent.length + flat.length <= 76 || !/^[[{]/.test(flat)) return flat;
  const inner = `${indent}  `;
  const lines = Object.entries(value).map(
    ([key, item]) =>
      inner + (Array.isArray(value) ? "" : `${JSON.stringify(key)}: `) + prettyJson(item, inner),
  );
  return `${flat[0]}\n${lines.join(",\n")}\n${indent}${flat.at(-1)}`;
}
