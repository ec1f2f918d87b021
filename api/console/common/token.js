/** The bearer token: kept for as long as the tab is open, and asked for in a dialog. */
import { h } from "./dom.js";

const KEY = "espalier.token";

/** @type {Promise<boolean> | null} */
let asking = null;

export function currentToken() {
  return sessionStorage.getItem(KEY) ?? "";
}

/**
 * Requests that are refused together share one dialog.
 * @param {string} reason
 * @returns {Promise<boolean>} False if the user closed it without a change.
 */
export function askForToken(reason) {
  asking ??= new Promise((resolve) => {
    const input = h("input", {
      type: "password",
      autocomplete: "off",
      required: true,
      pattern: "\\s*[!-~]+\\s*",
      title: "ASCII characters, without spaces",
    });
    const forget = () => {
      sessionStorage.removeItem(KEY);
      dialog.close("changed");
    };
    const keep = (/** @type {Event} */ event) => {
      event.preventDefault();
      sessionStorage.setItem(KEY, input.value.trim());
      dialog.close("changed");
    };
    const finish = () => {
      dialog.remove();
      asking = null;
      resolve(dialog.returnValue === "changed");
    };
    const dialog = h(
      "dialog",
      { "aria-label": "Access token", onclose: finish },
      h(
        "form",
        { class: "stack", onsubmit: keep },
        h("h2", {}, "Access token"),
        h("p", { class: "muted" }, reason, " It is kept until you close this tab."),
        h("label", { class: "field" }, h("span", {}, "Token"), input),
        h(
          "div",
          { class: "row" },
          h("button", { class: "primary" }, "Use token"),
          h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
          currentToken() && h("button", { type: "button", class: "quiet", onclick: forget }, "Forget token"),
        ),
      ),
    );
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}
