// Scenarios in which work could be lost, done twice, or blocked.
import assert from "node:assert/strict";
import {
  ask,
  button,
  drop,
  expectTexts,
  figures,
  lines,
  openSection,
  openTab,
  runDraft,
  runShownCommand,
  visit,
} from "./browser.js";

const editor = (page) => page.getByRole("textbox", { name: "Spec" });
const jobsCalled = async (page, name) => (await ask(page, `/v1/jobs?name=${name}`)).jobs;

/** The daemon gets the next job, but the browser no reply. */
function loseNextReply(page) {
  const lose = async (route) => {
    await route.fetch();
    await route.abort();
  };
  return page.route("**/v1/jobs", lose, { times: 1 });
}

export async function draftsAreKept(page) {
  const rows = Array.from({ length: 40 }, (_, index) => `${1101 + index},Cash ${index},1100,x\n`).join("");
  const text = `Account,Name,Parent,Note\n1000,Assets,,x\n1100,Current,1000,x\n${rows}`;
  const shape = page.locator(".shapes label:has(:checked) b");
  const label = page.getByLabel("Label column");
  const preview = page.getByRole("region", { name: "Preview" });
  // The page is drawn again when a try ends.
  const tryEnds = () => page.locator("button:enabled", { hasText: "Run job" }).waitFor();
  const isAsLeft = async () => {
    await tryEnds();
    await expectTexts(shape, ["Parent and child"]);
    await expectTexts(label.locator(":checked"), ["Note"]);
    await expectTexts(figures(page), ["42", "1", "3", "0", "0"]);
  };

  await drop(page, { "2025 accounts.csv": text });
  await expectTexts(page.locator(".shapes label:has(.good) b"), ["Id and parent"]);
  await page.locator(".readings").getByText("Nested codes.").waitFor();
  assert.equal(await page.getByLabel("Job name").inputValue(), "accounts_2025");

  // A change keeps the preview's place, and the control that is in use.
  await tryEnds();
  await preview.evaluate((table) => (table.scrollTop = 200));
  await page.getByText("Parent and child", { exact: true }).click();
  await page.getByLabel("Child column").waitFor();
  await tryEnds();
  await label.focus();
  const control = await label.elementHandle();
  await label.selectOption("Note");
  await isAsLeft();
  assert.ok(await control.evaluate((select) => select === document.activeElement));
  assert.equal(await preview.evaluate((table) => table.scrollTop), 200);

  await page.getByLabel("Decimal mark").selectOption(".");
  await page.reload();
  await isAsLeft();
  await page.route("**/v1/uploads?*", () => {}, { times: 1 });
  await drop(page, { "slow.csv": text });
  await button(page, "Cancel").click();
  await isAsLeft();
  await page.goBack();
  await page.getByRole("link", { name: "Go on with 2025 accounts.csv" }).click();
  await isAsLeft();

  await loseNextReply(page);
  await button(page, "Run job").click();
  await page.getByText("No connection").waitFor();
  await runDraft(page);
  assert.equal((await jobsCalled(page, "accounts_2025")).length, 1);
  await page.goBack();
  await isAsLeft();
  await page.getByText("This one will take the name over").waitFor();

  // A file that was only tried goes with its draft. One that a job has read stays until it is removed.
  for (const name of ["2026 accounts.csv", "2027 accounts.csv"]) {
    await drop(page, { [name]: text });
    await page.getByRole("heading", { name }).waitFor();
    await tryEnds();
  }
  await openSection(page, "Uploads");
  const uploads = page.locator("tbody td:first-child");
  await expectTexts(uploads, ["2027 accounts.csv", "2025 accounts.csv"]);
  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Remove 2025 accounts.csv").click();
  await expectTexts(uploads, ["2027 accounts.csv"]);
  // The reload may have cut a try short, and that one is left to expire.
  const { jobs } = await ask(page, "/v1/jobs");
  assert.equal(jobs.filter((job) => !job.dry_run).length, 1);
  assert.ok(jobs.length <= 2);
}

export async function specsRunOnceWithTheNewestFile(page) {
  const spec = {
    name: "teams",
    params: { without: { type: "text", default: "nobody" } },
    steps: [
      { name: "rows", op: "read", file: "teams", where: "id <> param.without" },
      { name: "tree", op: "expand", input: "rows", id: "id", parent: "parent" },
    ],
  };
  await openSection(page, "Spec editor");
  await editor(page).fill(JSON.stringify(spec));
  await drop(page, { "teams.csv": "id,parent\nold,\n" });
  await button(page, "Dry run").click();
  await page.getByText("The dry run succeeded").waitFor();
  assert.deepEqual([(await ask(page, "/v1/jobs")).jobs, (await ask(page, "/v1/uploads")).uploads], [[], []]);
  await button(page, "Run job").dblclick();
  await expectTexts(lines(page), ["old"]);
  assert.equal((await jobsCalled(page, "teams")).length, 1);

  await button(page, "Edit spec").click();
  await page.getByText("is read as it was uploaded").waitFor();
  await drop(page, { "teams.csv": "id,parent\nnew,\n" });
  await runDraft(page);
  await expectTexts(lines(page), ["new"]);

  await openSection(page, "Spec editor");
  await page.getByLabel("Earlier drafts").selectOption({ index: 1 });
  assert.equal(await editor(page).inputValue(), JSON.stringify(spec));
  await button(page, "Save").click();
  await page.getByText("Version 1").waitFor();
  await openSection(page, "Saved specs");
  await page.getByRole("link", { name: "teams" }).click();
  const text = "id,parent\na,\nb,a\nc,a\n";
  await page.getByLabel("without").fill("b");
  await page
    .getByLabel("File “teams”")
    .setInputFiles({ name: "today.csv", mimeType: "text/csv", buffer: Buffer.from(text) });
  assert.equal(JSON.parse(await runShownCommand(page, { "today.csv": text })).outputs.nodes.rows, 2);
  await runDraft(page);
  await expectTexts(lines(page), ["a", "c"]);
  assert.equal((await ask(page, "/v1/jobs/teams")).spec_version, 1);
}

/** `checked` broke a rule. `blocked` has an orphan, and a target that exists. */
export async function blockedJobs(page) {
  await visit(page, "#/jobs/checked@latest");
  await expectTexts(page.getByRole("region", { name: "Failed checks" }).locator("td"), [
    "paid",
    "staff.csv, line 3",
  ]);

  await visit(page, "#/jobs/blocked@latest");
  await page.getByRole("alert").getByText("The Problems tab gives the row").waitFor();
  await button(page, "Leave the orphans out").click();
  await button(page, "Run job").click();
  await button(page, "Replace the table’s rows").click();
  await runDraft(page);
  await expectTexts(lines(page), ["a", "b"]);

  await openTab(page, "Outputs");
  const link = page.getByRole("link", { name: "Download kept as CSV" });
  await link.waitFor();
  await page.locator("tbody").first().waitFor();
  await fetch(new URL("/v1/jobs/blocked", page.url()), { method: "DELETE" });
  await link.click();
  await page.locator(".download-outcome").getByText("Not found").waitFor();
}
