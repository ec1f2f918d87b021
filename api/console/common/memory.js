/** What outlasts a reload, for as long as the tab is open. */

/**
 * @param {string} name
 * @returns {any} Null if nothing is kept under that name.
 */
export function recall(name) {
  return JSON.parse(sessionStorage.getItem(`espalier.kept.${name}`) ?? "null");
}

/**
 * What is too large for the browser's quota is forgotten, so that no older value comes back in its place.
 * @param {string} name
 * @param {unknown} value
 */
export function remember(name, value) {
  try {
    sessionStorage.setItem(`espalier.kept.${name}`, JSON.stringify(value));
  } catch {
    sessionStorage.removeItem(`espalier.kept.${name}`);
  }
}
