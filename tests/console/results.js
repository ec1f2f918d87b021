// Scenarios that read the results of jobs which test_console.py has run.
import { button, expectTexts, figures, lines, openSection, openTab, visit } from "./browser.js";

/** `joined` expands `clean` links, and `faulty` ones from a second file. */
export async function faultsInTwoFiles(page) {
  await visit(page, "#/jobs/joined/tree?step=clean");
  await expectTexts(figures(page), ["4", "4", "1", "0", "0"]);
  await page.getByRole("link", { name: "faulty" }).click();
  await expectTexts(figures(page), ["2", "2", "1", "1", "5"]);
  await page.getByRole("link", { name: "See its rows" }).click();
  await expectTexts(page.locator("tbody td"), [
    ...["Ann a", "Bob b", "links.csv, line 2links.csv, line 5"],
    ...["Bob b", "Ann a", "links.csv, line 3"],
  ]);
  await openTab(page, "Problems");
  await page.getByRole("link", { name: "Orphan" }).click();
  await expectTexts(page.locator("tbody td:not(:last-child)"), [
    "Orphan faulty",
    "Cy c",
    "gone",
    "links.csv, line 4",
  ]);
}

/** The examples `dated_org_chart` and `reorganisation`, and `companies`, whose two hierarchies share ids. */
export async function analyses(page) {
  await visit(page, "#/jobs/dated_org_chart/tree?node=WEB");
  const crumbs = page.getByRole("navigation", { name: "Breadcrumbs" });
  await expectTexts(crumbs.getByRole("listitem").nth(1), ["West"]);
  await expectTexts(page.getByRole("treeitem", { name: "Web shop" }).locator(".total"), ["42"]);
  await page.getByLabel("As of").fill("2023-12-31");
  await expectTexts(crumbs.getByRole("listitem").nth(1), ["East"]);
  await page.getByRole("slider").press("Home");
  await crumbs.getByText("This hierarchy has no node “WEB”").waitFor();

  await visit(page, "#/jobs/companies");
  await expectTexts(lines(page), ["a", "b"]);
  await page.getByLabel("company").selectOption("south");
  await expectTexts(lines(page), ["b", "a"]);
  await page.waitForURL(/by.company=south/);
  await page.reload();
  await expectTexts(lines(page), ["b", "a"]);

  await visit(page, "#/jobs/reorganisation");
  await page
    .getByRole("treeitem")
    .filter({ has: page.locator(".badge", { hasText: "moved" }) })
    .first()
    .click();
  await page.getByRole("region", { name: "changes" }).getByText("moved").waitFor();
}

/** `long` has the nodes n0 to n19. */
export async function pagingThroughAnOutage(page) {
  await visit(page, "#/jobs/long/outputs");
  const nodes = page.locator("section", { has: page.getByRole("region", { name: "nodes" }) });
  await button(nodes, "Next").click();
  await nodes.getByText("Page 2").waitFor();
  await openSection(page, "Jobs");
  await page.getByRole("link", { name: "long" }).waitFor();

  await page.route("**/v1/jobs?*", (route) => route.abort(), { times: 1 });
  await page.getByText("No connection").waitFor();
  await page.getByRole("link", { name: "long" }).waitFor();

  await page.goBack();
  await expectTexts(nodes.locator("tbody td").first(), ["n8"]);
  await page.reload();
  await expectTexts(nodes.locator("tbody td").first(), ["n8"]);
}
