/** Finding what a JSON Pointer names in the text that the user typed. */

const TOKENS = /"(?:[^"\\]|\\.)*"|[{}[\],:]|[^\s{}[\],:"]+/g;

/**
 * @param {string} text Valid JSON.
 * @param {string} pointer
 * @returns {[start: number, end: number]} The first token of the value, or of the nearest one around it.
 */
export function locate(text, pointer) {
  const wanted = pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  /** @type {(string | number | null)[]} An index in each open list, a key in each open object, or null before one. */
  const path = [];
  /** @type {[number, number]} */
  let found = [0, 0];
  for (const { 0: token, index } of text.matchAll(TOKENS)) {
    const last = path.length - 1;
    const key = path[last];
    if (token === "}" || token === "]") path.pop();
    else if (token === ",") path[last] = typeof key === "number" ? key + 1 : null;
    else if (key === null) path[last] = JSON.parse(token);
    else if (token !== ":") {
      if (path.every((step, depth) => String(step) === wanted[depth])) found = [index, index + token.length];
      if (token === "{" || token === "[") path.push(token === "[" ? 0 : null);
    }
  }
  return found;
}
