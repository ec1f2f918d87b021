/** The curl command that does what the page does, shown at the foot of every page. */
import { address } from "../common/api.js";
import { byId, fill, h } from "../common/dom.js";
import { currentToken } from "../common/token.js";
import { copyButton } from "./widgets.js";

/**
 * @typedef {object} Command
 * @property {Query} [query]
 * @property {[part: string, filename: string][]} [files]
 * @property {Query} [fields] Form fields; a list repeats its field.
 * @property {string} [body]
 */

/**
 * One word for a POSIX shell.
 * @param {string} word
 */
function quote(word) {
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * After the shell, curl itself gives a meaning to commas, semicolons and "-" in a file's name.
 * @param {[string, string]} file
 */
function filePart([part, filename]) {
  const isPlain = /^\w[\w.-]*$/.test(filename);
  const quoted = `"${filename === "-" ? "./-" : filename.replace(/["\\]/g, "\\$&")}"`;
  return ["-F", `${part}=@${isPlain ? filename : quoted}`];
}

/**
 * With -F, a value that starts with @ or < would send a file.
 * @param {[string, unknown]} field
 */
function fieldParts([name, value]) {
  return [value]
    .flat()
    .flatMap((item) => [/^\w([\w .-]*\w)?$/.test(String(item)) ? "-F" : "--form-string", `${name}=${item}`]);
}

/**
 * @param {string} path
 * @param {Command} command
 */
export function showCommand(path, { query, files = [], fields = {}, body } = {}) {
  const operands = [
    ...files.flatMap(filePart),
    ...Object.entries(fields).flatMap(fieldParts),
    ...(body === undefined ? [] : ["--data-raw", body]),
    address(path, query),
  ];
  const authorization = currentToken() ? ['-H "Authorization: Bearer $ESPALIER_TOKEN"'] : [];
  const text = ["curl", ...authorization, ...operands.map(quote)].join(" ");
  fill(byId("command"), h("code", { tabindex: 0 }, text), copyButton(text, "the curl command"));
}
