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

/**
 * Names the files as parts: the first that is not a macro is the workflow.
 * @param {File[]} files
 * @returns {[string, File][]}
 */
function asParts(files) {
  const workflow = files.find((file) => !/\.yxmc$/i.test(file.name)) ?? files[0];
  return [workflow, ...files.filter((file) => file !== workflow)].map((file, index) => [
    index ? `macro${index}` : "file",
    file,
  ]);
}

/** @param {Visit} visit */
export function workflowPage({ signal }) {
  const content = h("div", { class: "stack" });
  const nextSignal = latestOnly(signal);

  /** @param {Child} [notice] */
  function welcome(notice) {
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

  /** @param {File[]} files */
  async function trace(files) {
    const current = nextSignal();
    const parts = asParts(files);
    const body = new FormData();
    for (const [part, file] of parts) body.append(part, file);
    showCommand(PATH, { files: parts.map(([part, file]) => [part, file.name]) });
    fill(content, loading("Tracing…"));
    try {
      /** @type {Lineage} */
      const lineage = await json(PATH, { method: "POST", body, signal: current });
      fill(
        content,
        pageHeading(
          parts[0][1].name,
          `${counted(lineage.tools.length, "tool")} · ${counted(lineage.lineage.length, "output column")}`,
          dropButton({ onFiles: trace, signal: current, multiple: true }, "Choose another workflow"),
        ),
        lineageView(lineage, downloadLinks("lineage", LINEAGE_FORMATS, PATH, { method: "POST", body })),
      );
    } catch (error) {
      if (!current.aborted) welcome(failure(error));
    }
  }

  showCommand(PATH, { files: [["file", "workflow.yxmd"]] });
  welcome();
  return content;
}
