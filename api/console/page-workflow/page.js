/** The lineage of an Alteryx workflow that the user drops. */
import { json } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { fill, h } from "../common/dom.js";
import { downloadLinks } from "../widgets/download.js";
import { counted } from "../common/format.js";
import { LINEAGE_FORMATS, lineageView } from "../lineage/view.js";
import { failure, latestOnly, loading } from "../widgets/notices.js";
import { dropButton, dropZone, pageHeading } from "../widgets/widgets.js";

const PATH = "/v1/workflows/lineage";

const WORKFLOW = /\.(yxzp|yxmd|yxwz)$/i;
const MACRO = /\.yxmc$/i;

/**
 * The file to trace: a workflow, or else the macro that no other calls, or else whatever there is.
 * @param {File[]} files
 */
async function mainOf(files) {
  const workflow = files.find(({ name }) => WORKFLOW.test(name));
  if (workflow) return workflow;
  const macros = files.filter(({ name }) => MACRO.test(name));
  const texts = await Promise.all(macros.map(async (macro) => (await macro.text()).toLowerCase()));
  const isCalled = (/** @type {File} */ macro) =>
    texts.some((text, index) => macros[index] !== macro && text.includes(macro.name.toLowerCase()));
  return macros.find((macro) => !isCalled(macro)) ?? macros[0] ?? files[0];
}

/** @param {Visit} visit */
export function workflowPage({ signal }) {
  const content = h("div", { class: "stack" });
  const nextSignal = latestOnly(signal);

  /** @type {File[]} The workflow that is shown, and its macros. */
  let shown = [];

  /** @param {Child} [notice] */
  function welcome(notice) {
    shown = [];
    fill(
      content,
      h(
        "div",
        { class: "welcome stack" },
        pageHeading(
          "Trace an Alteryx workflow",
          "See where each output column comes from, tool by tool. Nothing is run or stored.",
        ),
        notice,
        dropZone(
          { onFiles: trace, signal: nextSignal(), multiple: true },
          h("b", {}, "Drop a workflow here, or choose one"),
          h("span", {}, ".yxmd, .yxwz, .yxmc or .yxzp, together with any macros that it calls"),
        ),
        h(
          "p",
          { class: "muted" },
          "A job’s own lineage is a tab on ",
          h("a", { href: "#/jobs" }, "its page"),
          ".",
        ),
      ),
    );
  }

  /** @param {File[]} dropped Macros alone are added to the workflow that is shown. */
  async function trace(dropped) {
    const current = nextSignal();
    const kept = dropped.every(({ name }) => MACRO.test(name)) ? shown : [];
    const files = [...new Map([...kept, ...dropped].map((file) => [file.name, file])).values()];
    const main = await mainOf(files);
    const macros = files.filter((file) => file !== main && MACRO.test(file.name));
    const unused = files.filter((file) => file !== main && !macros.includes(file)).map(({ name }) => name);
    /** @type {[string, File][]} */
    const parts = [main, ...macros].map((file, index) => [index ? `macro${index}` : "file", file]);
    const body = new FormData();
    for (const [part, file] of parts) body.append(part, file);
    showCommand(PATH, { files: parts.map(([part, file]) => [part, file.name]) });
    fill(content, loading("Tracing…"));
    try {
      /** @type {Lineage} */
      const lineage = await json(PATH, { method: "POST", body, signal: current });
      shown = [main, ...macros];
      const of = main.name.replace(/\.[^.]*$/, "");
      const call = { method: "POST", body };
      fill(
        content,
        pageHeading(
          main.name,
          [
            `${counted(lineage.tools.length, "tool")} · ${counted(lineage.lineage.length, "output column")}`,
            macros.length > 0 && ` · with ${macros.map(({ name }) => name).join(", ")}`,
            unused.length > 0 && ` · not used: ${unused.join(", ")}`,
          ],
          dropButton({ onFiles: trace, signal: current, multiple: true }, "Add macros"),
          h("button", { onclick: () => welcome() }, "Another workflow"),
        ),
        lineageView(
          lineage,
          downloadLinks({ what: "lineage", of, formats: LINEAGE_FORMATS, path: PATH, call }),
        ),
      );
    } catch (error) {
      if (!current.aborted) welcome(failure(error));
    }
  }

  showCommand(PATH, { files: [["file", "workflow.yxmd"]] });
  welcome();
  return content;
}
