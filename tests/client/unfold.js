// unfold.js URL LABEL...: clicks each label in examples/tree.html, and prints what the page then shows.
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

const [url, ...labels] = process.argv.slice(2);
const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  await page.goto(url);
  for (const label of labels) await page.getByText(label, { exact: true }).click();
  console.log(await page.locator("#tree").innerText());
} finally {
  await browser.close();
}
