/** The bearer token: kept for as long as the tab is open, and asked for in a dialog. */
import { h } from "./dom.js";

const KEY = "espalier.token";

/** @type {Promise<boolean> | null} */
let asking = null;

export function currentToken() {
  return sessionStorage.getItem(KEY) ?? "";
}

/**
 * Where the daemon cannot be reached, the token gets the benefit of the doubt.
 * @param {string} token
 */
async function isRefused(token) {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch("v1/jobs?limit=1", { headers, cache: "no-store" }).catch(() => null);
  return response?.status === 401;
}

/**
 * Requests that are refused together share one dialog. It closes when the user leaves the page, so that a token
 * which is given later cannot carry out what was asked for there.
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
    const refusal = h("p", { class: "alarming", role: "alert" });
    const keep = async (/** @type {Event} */ event) => {
      event.preventDefault();
      const token = input.value.trim();
      if (await isRefused(token)) {
        refusal.textContent = "The daemon did not accept that token.";
        input.select();
      } else if (dialog.open) {
        sessionStorage.setItem(KEY, token);
        dialog.close("changed");
      }
    };
    const leave = () => dialog.close();
    const finish = () => {
      removeEventListener("hashchange", leave);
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
        refusal,
        h(
          "div",
          { class: "row" },
          h("button", { class: "primary" }, "Use token"),
          h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
          currentToken() && h("button", { type: "button", class: "quiet", onclick: forget }, "Forget token"),
        ),
      ),
    );
    addEventListener("hashchange", leave);
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}
