/** The editor's text, and the texts that it had before another spec was opened in it. */
import { recall, remember } from "../common/memory.js";

const MOST_EARLIER = 10;
const STARTER = `{
  "name": "units",
  "steps": [
    {"name": "units", "op": "read", "rows": [
      {"id": "HQ", "parent": null, "closed": false},
      {"id": "North", "parent": "HQ", "closed": false},
      {"id": "Leeds", "parent": "North", "closed": false},
      {"id": "York", "parent": "North", "closed": true}
    ]},
    {"name": "open", "op": "filter", "input": "units",
     "condition": "NOT closed"},
    {"name": "tree", "op": "expand", "input": "open",
     "id": "id", "parent": "parent"}
  ]
}`;

/** For a text that is too large for the browser to remember. */
let latest = "";

export function currentDraft() {
  return latest || recall("spec") || STARTER;
}

/** @param {string} text */
export function keepDraft(text) {
  latest = text;
  remember("spec", text);
}

/** @returns {string[]} The newest first. */
export function earlierDrafts() {
  return recall("earlier specs") ?? [];
}

/**
 * Puts the editor's text aside, for another.
 * @param {string} text
 */
export function replaceDraft(text) {
  const kept = [...new Set([currentDraft(), ...earlierDrafts()])].filter(
    (other) => ![text, STARTER].includes(other),
  );
  remember("earlier specs", kept.slice(0, MOST_EARLIER));
  keepDraft(text);
}

/**
 * Opens the editor on a spec.
 * @param {string} text
 */
export function editSpec(text) {
  replaceDraft(text);
  location.hash = "#/spec";
}
