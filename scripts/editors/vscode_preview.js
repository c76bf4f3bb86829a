// Run by vscode.js: uses the graph preview on `large.pbtxt` and `calls.pbtxt`, which drive.sh has put in the folder.
const assert = require("node:assert");
const fs = require("node:fs");

const RANDOM_NODES = 40;
const SMALLEST_TEXT_PX = 10;

/** The same nodes on every run, each with its line. */
function randomNodes(file) {
  const lines = fs.readFileSync(file, "utf8").split("\n");
  const nodes = lines.flatMap((line, at) => (lines[at - 1] === "node {" ? [{ name: line.split('"')[1], line: at + 1 }] : []));
  let seed = 1;
  return Array.from({ length: RANDOM_NODES }, () => nodes[(seed = (seed * 48271) % 2147483647) % nodes.length]);
}

async function usePreview(page, { command, goTo, shoot, open, setTheme }) {
  const preview = page.frameLocator("iframe.webview").frameLocator("#active-frame");
  const current = preview.locator(".node.current");
  const showing = (title) => preview.locator("#title").getByText(title, { exact: true }).waitFor();
  const where = () => current.boundingBox();
  const toEditor = () => page.keyboard.press("Control+1");

  await open("large.pbtxt");
  await command("Show Graph Preview");
  await page.locator(".tab", { hasText: "Graph: large.pbtxt" }).waitFor();
  const sizes = [];
  for (const { name, line } of randomNodes("large.pbtxt")) {
    await goTo(`${line}:4`);
    await showing(`large.pbtxt › ${name}`);
    const { size, isInSight } = await current.locator("text").first().evaluate((text) => {
      const [box, frame] = [text, document.querySelector("main")].map((each) => each.getBoundingClientRect());
      const isInSight = frame.left <= box.left && box.right <= frame.right && frame.top <= box.top && box.bottom <= frame.bottom;
      return { size: parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a, isInSight };
    });
    assert(size >= SMALLEST_TEXT_PX && isInSight, `${name}: ${size} px, in sight: ${isInSight}`);
    sizes.push(size);
  }
  console.log(`text at ${sizes.length} random nodes: ${Math.min(...sizes).toFixed(1)} px at least`);

  const convolution = fs.readFileSync("large.pbtxt", "utf8").split("\n").indexOf('  op: "Conv2D"');
  await goTo(`${convolution}:4`);
  await current.filter({ hasText: "Conv2D" }).waitFor();
  for (const theme of ["Dark", "Light"]) {
    await setTheme(theme);
    await preview.locator(`body.vscode-${theme.toLowerCase()}`).waitFor();
    await page.waitForTimeout(2000);
    await current.filter({ hasText: "Conv2D" }).waitFor();
    await shoot(`vscode-preview-${theme.toLowerCase()}`);
  }

  const before = await where();
  await page.mouse.move(before.x + 5, before.y + 5);
  await page.mouse.down();
  await page.mouse.move(before.x + 45, before.y + 35, { steps: 4 });
  await page.mouse.up();
  assert(Math.abs((await where()).x - before.x - 40) < 1, "dragging pans");
  await preview.locator("#in").click();
  assert((await where()).width > 1.2 * before.width, "the button zooms");

  await preview.locator("#fit").click();
  await preview.locator(".node:not(.current, .closed)", { hasText: "Pad" }).first().click();
  await current.filter({ hasText: "Pad" }).waitFor();
  await page.locator(".view-line", { hasText: /op:\s"Pad"/ }).waitFor();

  await preview.locator("#mode").click();
  await preview.getByText("Around the cursor").waitFor();
  await shoot("vscode-preview-whole");
  await preview.locator("#fit").click();
  const labels = () => preview.locator(".node").allTextContents();
  const closed = await labels();
  await preview.locator(".node.closed").first().click();
  await preview.locator("#close").waitFor();
  assert.notDeepEqual(await labels(), closed, "a click opens a scope");
  await preview.locator("#mode").click();

  await toEditor();
  await open("calls.pbtxt");
  await preview.locator(".node.closed", { hasText: "PartitionedCall" }).click();
  await preview.locator(".node", { hasText: "Relu" }).waitFor();
}

module.exports = { usePreview };
