/** Starts the console, and shows the page that the address names after its "#". */
import { showCommand } from "./widgets/curl.js";
import { byId, fill, h } from "./common/dom.js";
import { deferred, emptyState, latestOnly } from "./widgets/notices.js";
import { filePage } from "./page-file/page.js";
import { jobPage } from "./page-job/page.js";
import { jobListPage } from "./page-job-list/page.js";
import { referencePage } from "./page-reference/page.js";
import { savedSpecsPage } from "./page-saved-specs/page.js";
import { uploadsPage } from "./page-uploads/page.js";
import { specPage } from "./page-spec/page.js";
import { workflowPage } from "./page-workflow/page.js";
import { askForToken } from "./common/token.js";

/** @type {{name: string, title: string, page: (visit: Visit) => Child | Promise<Child>}[]} */
const SECTIONS = [
  { name: "", title: "New job", page: filePage },
  { name: "spec", title: "Spec editor", page: specPage },
  { name: "specs", title: "Saved specs", page: savedSpecsPage },
  { name: "jobs", title: "Jobs", page: (visit) => (visit.path[0] ? jobPage(visit) : jobListPage(visit)) },
  { name: "uploads", title: "Uploads", page: uploadsPage },
  { name: "alteryx", title: "Alteryx lineage", page: workflowPage },
  { name: "reference", title: "API", page: referencePage },
];
const THEME_KEY = "espalier.theme";

const nextSignal = latestOnly(new AbortController().signal);

function missingPage() {
  return emptyState("There is no such page", h("a", { href: "#/" }, "Start a new job"), " instead.");
}

function showPage() {
  const [route, ...search] = location.hash.replace(/^#\/?/, "").split("?");
  const [name, ...path] = route.split("/");
  const visit = { path, query: new URLSearchParams(search.join("?")), signal: nextSignal() };
  const page = SECTIONS.find((section) => section.name === name)?.page ?? missingPage;
  fill(
    byId("sections"),
    SECTIONS.map((section) =>
      h(
        "a",
        { href: `#/${section.name}`, "aria-current": section.name === name ? "page" : undefined },
        section.title,
      ),
    ),
  );
  showCommand("/v1/jobs");
  fill(
    byId("page"),
    deferred(() => page(visit)),
  );
}

function toggleTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem(THEME_KEY, root.dataset.theme);
}

async function changeToken() {
  if (await askForToken("A daemon that was started with tokens needs one of them.")) showPage();
}

document.documentElement.dataset.theme = localStorage.getItem(THEME_KEY) ?? "";
fill(
  byId("preferences"),
  h("button", { class: "quiet small", onclick: changeToken }, "Token"),
  h("button", {
    class: "quiet small theme",
    "aria-label": "Switch between light and dark",
    onclick: toggleTheme,
  }),
);
addEventListener("hashchange", () => {
  showPage();
  byId("page").focus();
  byId("page").scrollTo(0, 0);
});
showPage();
