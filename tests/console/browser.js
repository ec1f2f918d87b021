// The Chromium on PATH, or with BROWSER=firefox its Firefox, and a page of the console in it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import playwright from "playwright-core";

const PATIENCE = Number(process.env.PATIENCE_SECONDS ?? 60) * 1000;

const IS_FIREFOX = process.env.BROWSER === "firefox";
const DOWNLOADS = mkdtempSync(join(tmpdir(), "espalier-downloads-"));
process.on("exit", () => rmSync(DOWNLOADS, { recursive: true }));

function launch() {
  const onPath = (name) => execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();
  // Playwright's usual driver needs its own build of Firefox. This one speaks WebDriver BiDi to Debian's.
  if (IS_FIREFOX)
    return playwright._bidiFirefox.launch({
      channel: "moz-firefox",
      executablePath: onPath("firefox-esr"),
      firefoxUserPrefs: { "browser.download.folderList": 2, "browser.download.dir": DOWNLOADS },
    });
  return playwright.chromium.launch({
    executablePath: onPath("chromium"),
    args: ["--disable-gpu", "--disable-quic"],
  });
}

/**
 * Runs `scenario` on a new page, and fails if the page logs an error, throws, or calls another site.
 * `refusals` are the HTTP statuses and network errors that the scenario provokes, which Chromium logs.
 */
export async function inConsole(url, scenario, refusals = []) {
  const browser = await launch();
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    const faults = [];
    page.setDefaultTimeout(PATIENCE);
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("request", (request) => request.url().includes(url) || faults.push(request.url()));
    page.on("console", (message) => {
      const isExpected = refusals.some((status) => message.text().includes(status));
      if (!isExpected) faults.push(message.text());
    });
    await page.goto(url);
    await scenario(page).catch(async (error) => {
      console.error(faults, await page.locator("body").innerText());
      throw error;
    });
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}

export function button(page, name) {
  return page.getByRole("button", { name, exact: true });
}

export const lines = (page) => page.locator("[role=treeitem] .label");
export const figures = (page) => page.locator(".figures dd");

/** Follows a link of the masthead. */
export async function openSection(page, name) {
  const link = page.getByRole("navigation", { name: "Sections" }).getByRole("link", { name, exact: true });
  await link.click();
  await link.and(page.locator("[aria-current]")).waitFor();
}

export function visit(page, address) {
  return page.evaluate((hash) => (location.hash = hash), address);
}

export async function runDraft(page) {
  await button(page, "Run job").click();
  await page.getByRole("tree").waitFor();
}

/** Asks the daemon, past the browser. */
export async function ask(page, path) {
  return (await fetch(new URL(path, page.url()))).json();
}

export function openTab(page, name) {
  return page.getByRole("navigation", { name: "Views of the job" }).getByRole("link", { name }).click();
}

/** Drags files, given as {name: text}, onto the page. */
export async function drop(page, files) {
  await page.locator("input[type=file]").waitFor({ state: "attached" });
  await page.evaluate((entries) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of entries) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, Object.entries(files));
}

/** Waits until the elements have just these texts. */
export async function expectTexts(locator, expected) {
  const deadline = Date.now() + PATIENCE;
  let texts = await locator.allTextContents();
  while (JSON.stringify(texts) !== JSON.stringify(expected) && Date.now() < deadline) {
    await locator.page().waitForTimeout(30);
    texts = await locator.allTextContents();
  }
  assert.deepEqual(texts, expected);
}

/** Firefox's driver reports no download of a file that the page has gathered, so this watches the folder. */
async function savedByFirefox(page) {
  const before = readdirSync(DOWNLOADS);
  for (const deadline = Date.now() + PATIENCE; Date.now() < deadline; await page.waitForTimeout(50)) {
    const [filename, ...unfinished] = readdirSync(DOWNLOADS).filter((name) => !before.includes(name));
    if (!filename || filename.endsWith(".part") || unfinished.length) continue;
    const bytes = readFileSync(join(DOWNLOADS, filename));
    if (bytes.length) return { filename, bytes };
  }
  throw new Error("nothing was saved");
}

async function savedByChromium(page) {
  const saved = await page.waitForEvent("download");
  return { filename: saved.suggestedFilename(), bytes: readFileSync(await saved.path()) };
}

export async function download(page, name) {
  const [saved] = await Promise.all([
    (IS_FIREFOX ? savedByFirefox : savedByChromium)(page),
    page.getByRole("link", { name }).click(),
  ]);
  return { ...saved, text: saved.bytes.toString() };
}

/** Firefox's driver would type a long text a key at a time. */
export function paste(locator, text) {
  return locator.evaluate((field, value) => {
    field.value = value;
    field.dispatchEvent(new Event("input"));
  }, text);
}

/** Runs the curl command that the page shows, in a shell, in a folder that holds `files`. */
export async function runShownCommand(page, files = {}, environment = {}) {
  const command = await page.locator("#command code").textContent();
  const cwd = mkdtempSync(join(tmpdir(), "espalier-console-"));
  try {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
    const env = { ...process.env, no_proxy: "*", ...environment };
    return execFileSync("sh", ["-c", command], { cwd, env, encoding: "utf8", stdio: "pipe" });
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
