// What users do in the console. tests/api/console/test_console.py runs each: node scenarios.js NAME URL [ARGUMENT...]
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import {
  ask,
  button,
  download,
  drop,
  expectTexts,
  figures,
  inConsole,
  lines,
  openSection,
  openTab,
  paste,
  runDraft,
  runShownCommand,
  visit,
} from "./browser.js";
import { analyses, faultsInTwoFiles, pagingThroughAnOutage } from "./results.js";
import { blockedJobs, draftsAreKept, specsRunOnceWithTheNewestFile } from "./work.js";

const IMAGE = "<img src=x onerror=alert(1)>";
const SCRIPT = "<script>alert(2)</script>";
const TITLE = "@<i>It's</i> $HOME; `id`";
const STAFF = `Id;Manager;Name;${TITLE};Pay
1;;Ada;${IMAGE};1.10
<b>2;1;Bram;${SCRIPT};2.50
3;<b>2;Cleo;R&D &amp co;3.00
4;3;Dev;Deep;4.00
<b>2;4;Bram;${SCRIPT};2.50
5;99;Elin;Lost;5.00
`.replace(TITLE, () => `"${TITLE}"`);

const selected = (page) => page.locator("[role=treeitem][aria-selected=true] .label");
const crumbs = (page) => page.getByRole("navigation", { name: "Breadcrumbs" }).getByRole("listitem");

async function find(page, text) {
  await page.getByRole("combobox", { name: "Find a node" }).fill(text);
  await page.getByRole("option").first().click();
}

async function fileToClosure(page, workbook) {
  const files = { "it's <b>; a, b.csv": STAFF };
  await drop(page, files);
  await expectTexts(page.locator("select[name=parent] option:checked"), ["Manager (guessed)"]);
  await expectTexts(page.locator("tbody tr:first-child td"), ["1", "null", "Ada", IMAGE, "1.10"]);
  await page.getByLabel("Label column").selectOption({ label: TITLE });
  await expectTexts(page.locator("th b"), ["id", "parent", "label"]);
  await page.getByLabel("Job name").fill("staff");
  await page.locator("button:enabled", { hasText: "Run job" }).waitFor();

  const byCurl = JSON.parse(await runShownCommand(page, files));
  assert.deepEqual([byCurl.state, byCurl.name, byCurl.spec.steps[1].label], ["succeeded", "staff", TITLE]);

  await runDraft(page);
  await expectTexts(lines(page), [IMAGE, SCRIPT, "R&D &amp co", "Deep", "Lost"]);
  await expectTexts(page.locator(".levels li > :last-child"), ["2", "1", "1", "1"]);
  await page.locator(".twig").first().click();
  await expectTexts(lines(page), [IMAGE, "Lost"]);
  await find(page, "dEEp");
  await expectTexts(selected(page), ["Deep"]);
  await expectTexts(crumbs(page), [IMAGE, SCRIPT, "R&D &amp co", "Deep"]);

  await openTab(page, "Cycles");
  await page.getByRole("heading", { name: "Cycle of 3 nodes" }).waitFor();
  await expectTexts(page.locator(".loop .stop text"), [
    `${SCRIPT.slice(0, 8)}…${SCRIPT.slice(-5)}`,
    "R&D &amp co",
    "Deep",
  ]);
  await expectTexts(page.locator(".loop .cut text"), ["cut", "line 6"]);
  await expectTexts(page.locator("tbody tr:first-child td"), [
    "Deep 4",
    `${SCRIPT} <b>2`,
    "it's <b>; a, b.csv, line 6Cut",
  ]);

  await openTab(page, "Problems");
  await page.getByRole("link", { name: "Orphan" }).click();
  await expectTexts(page.locator("tbody td:not(:last-child)"), [
    "Orphan",
    "Lost 5",
    "99",
    "it's <b>; a, b.csv, line 7",
  ]);

  await openTab(page, "Outputs");
  const closure = await download(page, "Download closure as CSV");
  const pairs = closure.text.trim().split(/\r?\n/);
  assert.equal(closure.filename, "staff-closure.csv");
  assert.equal(pairs.length, 1 + 11);
  assert.ok(pairs.includes("<b>2,4,2"));
  assert.equal(await runShownCommand(page), closure.text);
  writeFileSync(workbook, (await download(page, "Download nodes as Excel")).bytes);
  assert.equal(await page.locator("main :is(img, script, i)").count(), 0);

  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Delete").click();
  await page.getByRole("link", { name: "staff" }).waitFor();
  await expectTexts(page.locator(`tbody a[href*="${byCurl.id}"]`), ["staff"]);
  assert.equal(await page.getByRole("link", { name: "staff" }).count(), 1);
}

async function otherShapes(page) {
  const shape = page.locator(".shapes label:has(:checked) b");
  const files = {
    "Level columns": "Top,Middle,Low\nFood,Fruit,Apple\n,,Pear\n",
    Paths: "Item,Price\nFood > Fruit > Apple,1\nFood > Fruit > Pear,2\n",
    "Nested codes": "Code,Title\n1,Food\n11,Fruit\n111,Apple\n112,Pear\n",
    "Indented list": "Item,Price,Note\nFood,3,x\n  Fruit,3, y \n    Apple, 1,z\n    Pear,2 ,w\n",
  };
  for (const [title, text] of Object.entries(files)) {
    await openSection(page, "New job");
    await page.getByText("Drop a file here").waitFor();
    await drop(page, { "food.csv": text });
    await page.getByRole("region", { name: "Preview" }).waitFor();
    if (title === "Level columns") {
      await page.getByText(title, { exact: true }).click();
      for (const name of ["Middle", "Low"]) await page.getByRole("checkbox", { name }).uncheck();
      await page.getByText("Still to choose: Levels").waitFor();
      for (const name of ["Top", "Middle", "Low"]) await page.getByRole("checkbox", { name }).check();
    }
    await expectTexts(shape, [title]);
    await expectTexts(figures(page), ["4", "1", "3", "0", "0"]);
    assert.equal(JSON.parse(await runShownCommand(page, { "food.csv": text })).outputs.nodes.rows, 4);
    await runDraft(page);
    await expectTexts(lines(page), ["Food", "Fruit", "Apple", "Pear"]);
  }
  // What is stored is what the preview showed: trimmed and typed.
  const { rows } = await ask(page, "/v1/jobs/food/outputs/nodes?columns=Price,Note&where=level>0");
  assert.deepEqual(rows.flatMap(Object.values), [3, "y", 1, "z", 2, "w"]);
}

async function readOptions(page) {
  const buffer = Buffer.from("id,parent,size\nCafé,,01\nThé,Café,2\nEau,gone,3\nJus,Café,4\n", "latin1");
  await page.locator("input[type=file]").setInputFiles({ name: "menu.csv", mimeType: "text/csv", buffer });
  await page.getByRole("alert").filter({ hasText: "“Encoding”" }).waitFor();
  await page.getByLabel("Encoding").selectOption("windows-1252");
  await expectTexts(figures(page), ["4", "2", "2", "0", "1"]);
  await page.getByLabel("Header row").fill("9");
  assert.equal(
    await page.locator("[role=alert] .detail").innerText(),
    "“Header row” is 9, but that row is empty",
  );
  await page.getByLabel("Header row").fill("");
  await page.getByText("Column types").click();
  await page.locator("select[name=size]").selectOption("integer");
  await expectTexts(page.locator("tbody tr:first-child td"), ["Café", "null", "1"]);
  await page.getByText("Roots, orphans and depth").click();
  await page.getByLabel("Parents that mean").fill("gone, none");
  await expectTexts(figures(page), ["4", "2", "2", "0", "0"]);
  await runDraft(page);
  await expectTexts(lines(page), ["Café", "Thé", "Jus", "Eau"]);
}

/** The first sheet of `workbook` cannot be read. "Org" has no root: its top is below "xx", and in a loop. */
async function waysOutOfErrors(page, workbook) {
  const alert = page.getByRole("alert");
  await page.locator("input[type=file]").setInputFiles(workbook);
  await alert.getByText("Column limit").waitFor();
  await page.locator("input[name=sheet]").fill("Org");
  await expectTexts(page.locator("select[name=sheet] option:checked"), ["Org"]);

  await page.getByText("Roots, orphans and depth").click();
  await page.getByLabel("Parents that mean none").fill("none");
  await alert.waitFor();
  await page.getByText("Roots, orphans and depth").click();
  await page.getByLabel("Decimal mark").selectOption(".");
  await page.getByLabel("Parents that mean none").waitFor();
  await alert.getByText('If the parent "xx" means "none", add it to “Parents that mean none”.').waitFor();
  const [notice, foot] = [await alert.boundingBox(), await page.locator("#command").boundingBox()];
  assert.ok(notice.y + notice.height <= foot.y + 1);
  await page.getByLabel("Parents that mean none").fill("xx");
  await expectTexts(figures(page), ["3", "1", "3", "1", "4"]);
  await page.getByLabel("Nodes with a missing parent").selectOption("adopt");
  await expectTexts(alert.locator("p, button"), [
    '“Id that adopts them” goes with “Nodes with a missing parent”: "adopt"',
    "Give both, or neither.",
  ]);
}

async function specAndLineage(page) {
  const files = { "people.csv": "id,boss,unit\na,,u\nb,a,u\n", "units.csv": "unit,city\nu,York\n" };
  const spec = (label) =>
    JSON.stringify(
      {
        name: "joined",
        steps: [
          { name: "people", op: "read", file: "people" },
          { name: "units", op: "read", file: "units" },
          { name: "open", op: "filter", input: "units", condition: "city <> 'Leeds'" },
          { name: "both", op: "join", left: "people", right: "open", keys: ["unit"] },
          { name: "tree", op: "expand", input: "both", id: "id", parent: "boss", label },
        ],
      },
      null,
      2,
    );
  const editor = page.getByRole("textbox", { name: "Spec" });
  const selection = () => editor.evaluate((area) => area.value.slice(area.selectionStart, area.selectionEnd));

  await page.getByRole("link", { name: "Spec editor" }).click();
  await paste(editor, '{\n"steps": oops\n}');
  await button(page, "Dry run").click();
  await page.getByText("Malformed json").waitFor();
  assert.equal(await selection(), '"steps": oops');

  await drop(page, files);
  await paste(editor, spec("citty"));
  await editor.press("Control+Enter");
  await page.getByText('Did you mean "city"?').waitFor();
  assert.equal(await selection(), '"citty"');

  await paste(editor, spec("city"));
  await button(page, "Dry run").click();
  await expectTexts(page.getByRole("region", { name: "First rows of open" }).locator("td"), ["u", "York"]);
  assert.equal(JSON.parse(await runShownCommand(page, files)).outputs.closure.rows, 3);
  await button(page, "See its lineage").click();
  await page.getByRole("region", { name: "Diagram" }).waitFor();
  await runDraft(page);

  await openTab(page, "Lineage");
  const lit = page.locator(".tool.lit > text:not(.caption)");
  await page.locator(".column-list").getByText("city", { exact: true }).click();
  assert.deepEqual((await lit.allTextContents()).sort(), ["both", "nodes", "open", "tree", "units"]);
  assert.equal(await page.locator(".wire.lit").count(), 4);
  await page.keyboard.press("ArrowUp");
  assert.deepEqual((await lit.allTextContents()).sort(), ["both", "nodes", "people", "tree"]);

  const selfJoin = [
    { name: "people", op: "read", file: "people" },
    { name: "staff", op: "filter", input: "people", condition: "boss IS NOT NULL" },
    { name: "bosses", op: "filter", input: "people", condition: "id <> 'b'" },
    { name: "both", op: "join", left: "staff", right: "bosses", keys: [["boss", "id"]] },
  ];
  await openSection(page, "Spec editor");
  await paste(editor, JSON.stringify({ steps: selfJoin }));
  await button(page, "Dry run").click();
  await button(page, "See its lineage").click();
  const columns = page.locator(".column-list label");
  for (const [column, branch] of [
    [columns.last(), "bosses"],
    [columns.first(), "staff"],
  ]) {
    await column.click();
    assert.deepEqual((await lit.allTextContents()).sort(), [branch, "both", "people", "result"].sort());
  }
  await expectTexts(page.locator(".facts > div", { hasText: "Rows decided by" }).locator("code"), [
    "id",
    "boss",
  ]);
}

async function attachments(page) {
  const files = { "部门.csv": "id\na\n", "员工.csv": "id\nb\n", "员工.tsv": "id\nc\n" };
  const parts = ["部门", "员工", "员工_2"];
  const steps = parts.map((file, index) => ({ name: `s${index}`, op: "read", file }));
  steps.push({ name: "all", op: "union", inputs: ["s0", "s1", "s2"] });

  await page.getByRole("link", { name: "Spec editor" }).click();
  await page.getByRole("textbox", { name: "Spec" }).waitFor();
  await drop(page, { ...files, "员工.tsv": "id\noutdated\n" });
  await drop(page, { "员工.tsv": files["员工.tsv"] });
  await expectTexts(
    page.locator(".attachments code"),
    parts.map((part) => `"file": "${part}"`),
  );
  for (const isDry of [true, false]) {
    await page.getByRole("textbox", { name: "Spec" }).fill(JSON.stringify({ dry_run: isDry, steps }));
    await button(page, "Dry run").click();
    await expectTexts(page.getByRole("region", { name: "First rows of all" }).locator("td"), ["a", "b", "c"]);
  }
  assert.equal(JSON.parse(await runShownCommand(page, files)).outputs.result.rows, 3);
}

async function workflow(page) {
  const tool = (
    id,
    kind,
    settings,
  ) => `<Node ToolID="${id}"><GuiSettings Plugin="AlteryxBasePluginsGui.${kind}.${kind}"/>
    <Properties><Configuration>${settings}</Configuration></Properties></Node>`;
  const wire = (from, to) => `<Connection><Origin ToolID="${from}" Connection="Output"/>
    <Destination ToolID="${to}" Connection="Input"/></Connection>`;
  const input = (id, field) => tool(id, "TextInput", `<Fields><Field name="${field}"/></Fields><Data/>`);
  const text = `<AlteryxDocument><Nodes>${input(1, "Net")}${input(2, "Other")}${tool(3, "Union", "<Mode>ByName</Mode>")}
    ${tool(4, "Formula", '<FormulaFields><FormulaField field="&lt;i&gt;Gross" expression="[Net] * 2"/></FormulaFields>')}
    ${tool(5, "DbFileOutput", "<File>out.csv</File>")}</Nodes>
    <Connections>${wire(1, 3)}${wire(2, 3)}${wire(3, 4)}${wire(4, 5)}</Connections></AlteryxDocument>`;

  await page.getByRole("link", { name: "Alteryx lineage" }).click();
  await page.getByText("Drop a workflow here").waitFor();
  await drop(page, { "broken.yxmd": "<AlteryxDocument><Nodes>" });
  await page.getByRole("alert").waitFor();
  await drop(page, { "notes.txt": "Read me first", "sales.yxmd": text });
  await page.locator(".column-list").getByText("<i>Gross").click();
  await expectTexts(page.locator(".tool.lit > text:not(.caption)"), [
    "TextInput 1",
    "Union 3",
    "Formula 4",
    "DbFileOutput 5",
  ]);
  await page.locator("pre", { hasText: "[Net] * 2" }).waitFor();
  assert.match((await download(page, "Download lineage as CSV")).text, /<i>Gross/);

  // The macro sends one field out by two ways, and the workflow takes the second.
  const port = (id, kind, name) => tool(id, kind, `<Name>${name}</Name>`);
  const macro = `<AlteryxDocument><Nodes>${port(1, "MacroInput", "Input")}${port(2, "MacroOutput", "Other")}
    ${port(3, "MacroOutput", "Output")}</Nodes><Connections>${wire(1, 2)}${wire(1, 3)}</Connections></AlteryxDocument>`;
  const caller = `<AlteryxDocument><Nodes>${input(1, "Net")}<Node ToolID="2"><GuiSettings/><EngineSettings Macro="two.yxmc"/>
    </Node>${tool(3, "DbFileOutput", "<File>out.csv</File>")}</Nodes>
    <Connections>${wire(1, 2)}${wire(2, 3)}</Connections></AlteryxDocument>`;
  await drop(page, { "caller.yxmd": caller });
  await page.locator(".tool.unknown").waitFor();
  await drop(page, { "two.yxmc": macro });
  await page.getByText("with two.yxmc").waitFor();
  await page.getByRole("group", { name: "DbFileOutput 3" }).getByText("Net").click();
  await expectTexts(page.locator(".tool.lit > text:not(.caption)", { hasText: "MacroOutput" }), [
    "MacroOutput 2/3",
  ]);
}

/** `wide` has R with the children n0 to n2999; `deep` is the chain from n0 down to n2999. */
async function largeTreesByKeyboard(page) {
  const press = async (key, label) => {
    await page.keyboard.press(key);
    await expectTexts(selected(page), [label]);
  };
  const search = async (text) => {
    await page.getByRole("tree").waitFor();
    await page.keyboard.press("/");
    await page.keyboard.type(text);
    await expectTexts(page.locator("[role=option] .label"), [text]);
    await press("Enter", text);
  };
  let requests = 0;
  page.on("request", () => requests++);

  await visit(page, "#/jobs/wide");
  await search("n2998");
  await press("ArrowDown", "n0");
  await press("ArrowLeft", "R");
  await press("ArrowLeft", "R");
  await expectTexts(lines(page), ["R"]);
  await press("ArrowRight", "R");
  await press("ArrowRight", "n2998");
  while ((await selected(page).allTextContents())[0] !== "n2999")
    await page.keyboard.press("End", { delay: 30 });
  await press("ArrowUp", "n2998");
  assert.equal(
    await page.locator("[aria-selected=true][role=treeitem]").getAttribute("aria-posinset"),
    "2999",
  );
  assert.ok((await lines(page).count()) < 50);
  await page.waitForURL(/node=n2998/);
  assert.ok(requests < 20, `${requests} requests`);
  await page.reload();
  await expectTexts(crumbs(page), ["R", "n2998"]);

  requests = 0;
  await visit(page, "#/jobs/deep");
  await page.getByRole("heading", { name: "deep" }).waitFor();
  await search("n2500");
  await expectTexts(crumbs(page), ["n0", "2,496 more", "n2497", "n2498", "n2499", "n2500"]);
  await press("ArrowLeft", "n2499");
  await page.getByText("Look for other children").first().waitFor();
  assert.ok(requests < 100, `${requests} requests`);
  await button(page, "2,495 more").click();
  assert.equal(await crumbs(page).count(), 2500);

  await page.getByRole("combobox", { name: "Find a node" }).fill("n25");
  await page.getByText("The first 20 of 111 matches").waitFor();
  await expectTexts(page.locator("[role=option]:first-child span"), ["n25", "under n24"]);
  await button(page, "Show more").click();
  await page.getByText("The first 40 of 111 matches").waitFor();

  await openTab(page, "Outputs");
  await page.getByText("Too long for Excel").waitFor();
}

async function token(page, secret, reader) {
  const dialog = page.getByRole("dialog", { name: "Access token" });
  const enter = async (text) => {
    await dialog.getByLabel("Token").fill(text);
    await page.keyboard.press("Enter");
  };
  await page.getByRole("link", { name: "Jobs", exact: true }).click();
  await dialog.waitFor();
  await page.keyboard.press("Escape");
  await button(page, "Try again").click();
  await enter("a-wrong-token");
  await dialog.getByText("did not accept").waitFor();
  await enter(reader);
  await page.getByText("No jobs yet").waitFor();

  await page.getByRole("link", { name: "Drop a file" }).click();
  await button(page, "Try a sample").click();
  await dialog.getByText("only reads jobs").waitFor();
  await enter(secret);
  await runDraft(page);
  await openTab(page, "Outputs");
  const closure = await download(page, "Download closure as CSV");
  assert.match(closure.text, /^ancestor_id,descendant_id,distance/);
  assert.equal(await runShownCommand(page, {}, { ESPALIER_TOKEN: secret }), closure.text);
  assert.ok(!(await page.content()).includes(secret));

  await button(page, "Token").click();
  await enter("mistyped");
  await dialog.getByText("did not accept").waitFor();
  await button(page, "Cancel").click();
  assert.equal((await download(page, "Download closure as CSV")).text, closure.text);

  // A deletion that the user has walked away from is not carried out with a later token.
  await button(page, "Token").click();
  await enter(reader);
  await dialog.waitFor({ state: "detached" });
  page.once("dialog", (question) => question.accept());
  await button(page, "Delete").click();
  await dialog.getByText("only reads jobs").waitFor();
  await page.goBack();
  await dialog.waitFor({ state: "detached" });
  await button(page, "Token").click();
  await enter(secret);
  await dialog.waitFor({ state: "detached" });
  await openTab(page, "Outputs");
  assert.equal((await download(page, "Download closure as CSV")).text, closure.text);

  await button(page, "Token").click();
  await button(page, "Forget token").click();
  await dialog.getByText("This daemon needs a token").waitFor();
  assert.equal(await page.locator(".tabs").count(), 0);
}

/** The starter spec's job waits, since the daemon has no workers. */
async function cancel(page) {
  await page.getByRole("link", { name: "Spec editor" }).click();
  await button(page, "Run job").click();
  await page.getByText("Waiting for a worker").waitFor();
  await page.getByRole("progressbar").waitFor();
  await button(page, "Cancel job").click();
  await expectTexts(page.locator(".heading .badge"), ["Cancelled"]);
  await button(page, "Run again").click();
  await page.getByText("Waiting for a worker").waitFor();
}

async function malformedAddress(page) {
  await visit(page, "#/jobs/%zz");
  await expectTexts(page.locator("[role=alert] strong"), ["Not found"]);
}

async function referenceOnAPhone(page, ...routes) {
  await page.setViewportSize({ width: 375, height: 700 });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await button(page, "Switch between light and dark").click();
  await page.reload();
  assert.notEqual(await background(), light);

  await page.getByRole("link", { name: "API" }).click();
  await page.getByRole("region", { name: "Routes" }).waitFor();
  assert.deepEqual([...new Set(await page.locator("td a").allTextContents())].sort(), routes.sort());
  const topics = page.getByRole("navigation", { name: "Topics" });
  for (const name of await topics.getByRole("link").allTextContents()) {
    await topics.getByRole("link", { name }).click();
    await expectTexts(topics.locator("[aria-current]"), [name]);
    assert.ok(await page.locator("main").evaluate((main) => main.scrollWidth <= main.clientWidth), name);
    if (name === "Steps") await page.locator("#expand").getByText("root_values", { exact: true }).waitFor();
  }
  const box = page.getByRole("searchbox", { name: "Search the reference" });
  await box.fill("too_few_rows fewer");
  await page.getByRole("region", { name: "Error codes" }).getByText("The output has fewer rows").waitFor();
  await box.fill("split_part");
  await expectTexts(page.locator("main h2.muted").last(), ["Expressions"]);
}

/** Each with the HTTP errors that it provokes. */
const SCENARIOS = {
  fileToClosure: [fileToClosure],
  otherShapes: [otherShapes],
  readOptions: [readOptions, 422],
  waysOutOfErrors: [waysOutOfErrors, 422],
  specAndLineage: [specAndLineage, 400],
  attachments: [attachments],
  workflow: [workflow, 422],
  largeTreesByKeyboard: [largeTreesByKeyboard],
  token: [token, 401, 403],
  cancel: [cancel],
  malformedAddress: [malformedAddress, 404],
  referenceOnAPhone: [referenceOnAPhone],
  draftsAreKept: [draftsAreKept, "ERR_FAILED"],
  specsRunOnceWithTheNewestFile: [specsRunOnceWithTheNewestFile, "ERR_FAILED"],
  blockedJobs: [blockedJobs, 404],
  faultsInTwoFiles: [faultsInTwoFiles],
  analyses: [analyses, 404],
  pagingThroughAnOutage: [pagingThroughAnOutage, "ERR_FAILED"],
};

const [name, url, ...rest] = process.argv.slice(2);
const [scenario, ...refusals] = SCENARIOS[name];
await inConsole(url, (page) => scenario(page, ...rest), refusals);
