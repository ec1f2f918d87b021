/** The first page: drop a file, then check how it is read. */
import { json, send, stepTypes } from "../common/api.js";
import { showCommand } from "../widgets/curl.js";
import { fill, h, svg } from "../common/dom.js";
import { Draft } from "./draft.js";
import { draftView } from "./draft-view.js";
import { failure, latestOnly, loading } from "../widgets/notices.js";
import { dropButton, dropZone, pageHeading } from "../widgets/widgets.js";

const SAMPLE = `Code,Name,Part of
1,Orchard,
2,Apples,1
3,Pears,1
4,Stone fruit,1
5,Bramley,2
6,Discovery,2
7,Conference,3
8,Plums,4
9,Damson,8
8,Plums,9
10,Quince,99
`;

const DRAFT_ADDRESS = "#/?draft";

/**
 * Removes a draft's upload, unless a job or a spec may read it. One that stays is listed under Uploads.
 * @param {Draft | null} draft
 */
function release(draft) {
  if (draft && !draft.isShared) send(`/v1/uploads/${draft.upload}`, { method: "DELETE" }).catch(() => {});
}

/** A tree trained on wires. */
function illustration() {
  const tiers = [
    [96, 124],
    [68, 88],
    [40, 52],
  ];
  return svg(
    "svg",
    { class: "espalier", viewBox: "0 0 300 132", "aria-hidden": true },
    tiers.map(([y]) => svg("path", { class: "wire", d: `M0 ${y}H300` })),
    svg("path", { class: "branch", d: "M150 130V16" }),
    tiers.map(([y, reach]) =>
      [-1, 1].map((side) => [
        svg("path", { class: "branch", d: `M150 ${y + 16}q0-16 ${side * 18}-16H${150 + side * reach}` }),
        Array.from({ length: Math.floor(reach / 26) - 1 }, (_, index) =>
          svg("path", {
            class: "leaf",
            d: `M${150 + side * (30 + 28 * index)} ${y}q0-14 ${side * 14}-15q0 14 ${-side * 14} 15`,
          }),
        ),
        svg("circle", { cx: 150 + side * reach, cy: y, r: 5.5 }),
      ]),
    ),
    svg("circle", { cx: 150, cy: 13, r: 5.5 }),
  );
}

/** @param {Visit} visit */
export function filePage({ query, signal }) {
  const content = h("div", { class: "stack" });
  const nextSignal = latestOnly(signal);

  /** @param {Child} [notice] */
  function welcome(notice) {
    const draft = Draft.restore();
    const discard = () => {
      release(draft);
      Draft.forget();
      welcome();
    };
    const onFiles = (/** @type {File[]} */ files) => open(files[0]);
    showCommand("/v1/jobs", { files: [["file", "org.xlsx"]], query: { wait: "end" } });
    fill(
      content,
      h(
        "div",
        { class: "welcome stack" },
        pageHeading(
          "Turn a table into a checked hierarchy",
          "Every ancestor and descendant, stored in PostgreSQL, with each loop and orphan traced to its row.",
        ),
        notice,
        draft &&
          h(
            "p",
            {},
            h("a", { href: DRAFT_ADDRESS }, `Go on with ${draft.filename}`),
            " or ",
            h("button", { class: "link", onclick: discard }, "discard it"),
            ".",
          ),
        dropZone(
          { onFiles, signal: nextSignal() },
          illustration(),
          h("b", {}, "Drop a file here, or choose one"),
          h("span", {}, "CSV, Excel or JSON"),
        ),
        h(
          "p",
          { class: "muted" },
          h(
            "button",
            { class: "link", onclick: () => open(new File([SAMPLE], "orchard.csv")) },
            "Try a sample",
          ),
          ", or ",
          h("a", { href: "#/spec" }, "write a spec"),
          " to join several files and tables.",
        ),
      ),
    );
  }

  /** @param {Child} [notice] */
  async function show(notice) {
    const draft = Draft.restore();
    if (!draft || !query.has("draft")) return welcome(notice);
    const current = nextSignal();
    try {
      const types = await stepTypes(current);
      const another = dropButton({ onFiles: (files) => open(files[0]), signal: current }, "Change file");
      fill(content, notice, draftView(draft, types, current, another));
    } catch (error) {
      if (!current.aborted)
        fill(
          content,
          failure(error, () => show()),
        );
    }
  }

  /** @param {File} file It takes the place of the draft that there is only once it has arrived. */
  async function open(file) {
    const current = nextSignal();
    const cancel = h("button", { onclick: () => show() }, "Cancel");
    fill(
      content,
      h("div", { class: "welcome stack" }, loading(`Uploading ${file.name}…`), h("p", {}, cancel)),
    );
    try {
      const call = { method: "POST", query: { filename: file.name }, body: file, signal: current };
      const upload = await json("/v1/uploads", call);
      release(Draft.restore());
      new Draft(upload.id, file.name).keep();
      if (query.has("draft")) show();
      else location.hash = DRAFT_ADDRESS;
    } catch (error) {
      if (!current.aborted) show(failure(error));
    }
  }

  show();
  return content;
}
