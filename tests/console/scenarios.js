// What users do in the console. tests/api/console/test_console.py runs each: node scenarios.js NAME URL [ARGUMENT...]
import assert from "node:assert/strict";
import { button, download, drop, expectTexts, inConsole, openTab, runShownCommand } from "./browser.js";

const IMAGE = "<img src=x onerror=alert(1)>";
const SCRIPT = "<script>alert(2)</script>";
const TITLE = "@<i>It's</i> $HOME; `id`";
const STAFF = `Id;Manager;Name;${TITLE};Pay
1;;Ada;${IMAGE};1.10
<b>2;1;Bram;${SCRIPT};2.50
3;<b>2;Cleo;R&D &amp co;3.00
4;3;Dev;Deep;4.00
<b>2;4;Bram;again;2.50
5;99;Elin;Lost;5.00
`.replace(TITLE, () => `"${TITLE}"`);

const lines = (page) => page.locator("[role=treeitem] .label");
const selected = (page) => page.locator("[role=treeitem][aria-selected=true] .label");
const crumbs = (page) => page.getByRole("navigation", { name: "Breadcrumbs" }).getByRole("listitem");
const figures = (page) => page.locator(".figures dd");

async function find(page, text) {
  await page.getByRole("combobox", { name: "Find a node" }).fill(text);
  await page.getByRole("option").first().click();
}

async function runDraft(page) {
  await button(page, "Run job").click();
  await page.getByRole("tree").waitFor();
}

async function fileToClosure(page) {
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
  await expectTexts(page.locator(".loop .stop text"), ["<b>2", "3", "4"]);
  await expectTexts(page.locator(".loop .cut text"), ["cut", "row 6"]);
  await expectTexts(page.locator("tbody tr:first-child td"), ["4", "<b>2", "source, row 6Cut"]);

  await openTab(page, "Problems");
  await page.getByRole("link", { name: "Orphan" }).click();
  await expectTexts(page.locator("tbody td:not(:last-child)"), ["Orphan", "5", "99", "source, row 7"]);

  await openTab(page, "Outputs");
  const closure = await download(page, "Download closure as CSV");
  const pairs = closure.text.trim().split(/\r?\n/);
  assert.equal(closure.filename, "closure.csv");
  assert.equal(pairs.length, 1 + 11);
  assert.ok(pairs.includes("<b>2,4,2"));
  assert.equal(await runShownCommand(page), closure.text);
  assert.equal(await page.locator("main :is(img, script, i)").count(), 0);

  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Delete").click();
  await page.getByRole("link", { name: "staff" }).waitFor();
  await expectTexts(page.locator(`tbody a[href*="${byCurl.id}"]`), ["staff"]);
  assert.equal(await page.getByRole("link", { name: "staff" }).count(), 1);
}

async function otherShapes(page) {
  const shapes = [
    [
      "Level columns",
      "Top,Middle,Low\nFood,Fruit,Apple\n,,Pear\n",
      async () => {
        for (const name of ["Top", "Middle", "Low", "Empty cells repeat"])
          await page.getByRole("checkbox", { name }).check();
      },
    ],
    [
      "Paths",
      "Item,Price\nFood > Fruit > Apple,1\nFood > Fruit > Pear,2\n",
      async () => {
        await page.getByLabel("Path column").selectOption("Item");
        await page.getByLabel("Separator").fill(">");
      },
    ],
    [
      "Indented list",
      "Item,Price\nFood,3\n  Fruit,3\n    Apple,1\n    Pear,2\n",
      () => page.getByLabel("Label column").selectOption("Item"),
    ],
  ];
  for (const [shape, text, fillIn] of shapes) {
    await drop(page, { "food.csv": text });
    await page.getByText("Ambiguous columns").waitFor();
    await page.getByText(shape, { exact: true }).click();
    await fillIn();
    await expectTexts(figures(page), ["4", "1", "3", "0", "0"]);
    assert.equal(JSON.parse(await runShownCommand(page, { "food.csv": text })).outputs.nodes.rows, 4);
    await runDraft(page);
    await expectTexts(lines(page), ["Food", "Fruit", "Apple", "Pear"]);
    await page.getByRole("link", { name: "New job" }).click();
  }
}

async function readOptions(page) {
  const buffer = Buffer.from("id,parent\nCafé,0\nThé,Café\n", "latin1");
  await page.locator("input[type=file]").setInputFiles({ name: "menu.csv", mimeType: "text/csv", buffer });
  await page.getByRole("alert").filter({ hasText: "Invalid encoding" }).waitFor();
  await page.getByLabel("Encoding").fill("windows-1252");
  await expectTexts(figures(page), ["2", "1", "2", "0", "1"]);
  await page.getByLabel("Header row").fill("9");
  assert.equal(
    await page.locator("[role=alert] .detail").innerText(),
    '"header_row" is 9, but that row is empty',
  );
  await page.getByLabel("Header row").fill("");
  await page.getByText("Roots, orphans and depth").click();
  await page.getByLabel("Parents that mean").fill("0, none");
  await expectTexts(figures(page), ["2", "1", "2", "0", "0"]);
  await runDraft(page);
  await expectTexts(lines(page), ["Café", "Thé"]);
}

/** The first sheet of `workbook` cannot be read. "Org" has no root: its top is below "xx", and in a loop. */
async function waysOutOfErrors(page, workbook) {
  const alert = page.getByRole("alert");
  await page.locator("input[type=file]").setInputFiles(workbook);
  await alert.getByText("Column limit").waitFor();
  await page.locator("input[name=sheet]").fill("Org");
  await expectTexts(page.locator("select[name=sheet] option:checked"), ["Org"]);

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
  await editor.fill('{\n"steps": oops\n}');
  await button(page, "Dry run").click();
  await page.getByText("Malformed json").waitFor();
  assert.equal(await selection(), '"steps": oops');

  await drop(page, files);
  await editor.fill(spec("citty"));
  await editor.press("Control+Enter");
  await page.getByText('Did you mean "city"?').waitFor();
  assert.equal(await selection(), '"citty"');

  await editor.fill(spec("city"));
  await button(page, "Dry run").click();
  await expectTexts(page.getByRole("region", { name: "First rows of open" }).locator("td"), ["u", "York"]);
  assert.equal(JSON.parse(await runShownCommand(page, files)).outputs.closure.rows, 3);
  await page.getByRole("link", { name: "See its lineage" }).click();
  await expectTexts(page.locator(".tabs a"), ["Lineage", "Steps"]);
  await button(page, "Edit spec").click();
  await runDraft(page);

  await openTab(page, "Lineage");
  const lit = page.locator(".tool.lit > text:not(.caption)");
  await page.locator(".column-list").getByText("city", { exact: true }).click();
  assert.deepEqual((await lit.allTextContents()).sort(), ["both", "nodes", "open", "tree", "units"]);
  assert.equal(await page.locator(".wire.lit").count(), 4);
  await page.keyboard.press("ArrowUp");
  assert.deepEqual((await lit.allTextContents()).sort(), ["both", "nodes", "people", "tree"]);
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
  await drop(page, { "sales.yxmd": text });
  await page.locator(".column-list").getByText("<i>Gross").click();
  await expectTexts(page.locator(".tool.lit > text:not(.caption)"), [
    "TextInput 1",
    "Union 3",
    "Formula 4",
    "DbFileOutput 5",
  ]);
  await page.locator("pre", { hasText: "[Net] * 2" }).waitFor();
  assert.match((await download(page, "Download lineage as CSV")).text, /<i>Gross/);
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

  await page.evaluate(() => (location.hash = "#/jobs/wide"));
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
  await page.evaluate(() => (location.hash = "#/jobs/deep"));
  await page.getByRole("heading", { name: "deep" }).waitFor();
  await search("n2500");
  await expectTexts(crumbs(page), ["n0", "2,496 more", "n2497", "n2498", "n2499", "n2500"]);
  await press("ArrowLeft", "n2499");
  await page.getByText("Look for other children").first().waitFor();
  assert.ok(requests < 100, `${requests} requests`);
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
}

/** The starter spec's job waits, since the daemon has no workers. */
async function cancel(page) {
  await page.getByRole("link", { name: "Spec editor" }).click();
  await button(page, "Run job").click();
  await page.getByText("Waiting for a worker").waitFor();
  await page.getByRole("progressbar").waitFor();
  await button(page, "Cancel job").click();
  await expectTexts(page.locator(".heading .badge"), ["Cancelled"]);
}

async function malformedAddress(page) {
  await page.evaluate(() => (location.hash = "#/jobs/%zz"));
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
};

const [name, url, ...rest] = process.argv.slice(2);
const [scenario, ...refusals] = SCENARIOS[name];
await inConsole(url, (page) => scenario(page, ...rest), refusals);
