// Run by drive.sh: installs the extension in code-server, and uses it through Chromium.
const { execFileSync, spawn } = require("node:child_process");
const fs = require("node:fs");
const net = require("node:net");
const path = require("node:path");
const { chromium } = require("playwright-core");
const { usePreview } = require("./vscode_preview");

const [vsix, screenshots] = process.argv.slice(2);
const home = process.env.HOME;
const folders = ["--user-data-dir", `${home}/user`, "--extensions-dir", `${home}/extensions`];
const env = { ...process.env, EXTENSIONS_GALLERY: "{}" };
const which = (name) => execFileSync("which", [name]).toString().trim();
const pause = (ms) => new Promise((done) => setTimeout(done, ms));

function writeSettings(more) {
  const settings = {
    "telemetry.telemetryLevel": "off",
    "extensions.autoCheckUpdates": false,
    "chat.disableAIFeatures": true,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "editor.minimap.enabled": false,
    ...more,
  };
  for (const scope of ["User", "Machine"]) {
    fs.mkdirSync(`${home}/user/${scope}`, { recursive: true });
    fs.writeFileSync(`${home}/user/${scope}/settings.json`, JSON.stringify(settings));
  }
}

async function freePort() {
  const probe = net.createServer();
  await new Promise((done) => probe.listen(0, "127.0.0.1", done));
  const { port } = probe.address();
  await new Promise((done) => probe.close(done));
  return port;
}

async function use(page, address) {
  const command = async (name) => {
    await page.keyboard.press("F1");
    await page.keyboard.type(name);
    await page.locator(".quick-input-list-entry", { hasText: name }).first().click();
  };
  const goTo = async (place) => {
    await page.keyboard.press("Control+g");
    await page.keyboard.type(place);
    await page.keyboard.press("Enter");
  };
  const shoot = (name) => page.screenshot({ path: path.join(screenshots, `${name}.png`) });

  await page.goto(`${address}/?folder=${process.cwd()}`);
  await page.locator(".explorer-item", { hasText: "faulty.pbtxt" }).dblclick();
  await page.getByText("The pbtxt command was not found").first().waitFor();
  await shoot("vscode-missing");
  await page.getByRole("button", { name: "Open Settings" }).click();
  await page.locator(".setting-item-contents", { hasText: "The pbtxt command: a name on PATH" }).waitFor();
  await shoot("vscode-settings");
  await page.keyboard.press("Escape");
  await command("View: Close All Editors");
  await page.locator(".explorer-item", { hasText: "faulty.pbtxt" }).dblclick();
  writeSettings({ "pbtxt.path": which("pbtxt") });
  await page.locator(".squiggly-error").first().waitFor();
  await page.locator(".view-lines").first().click();
  await page.keyboard.press("Control+b");

  await command("Format Document");
  await page.locator(".view-line", { hasText: /^\s\sop:\s"Tanh"/ }).waitFor();
  await goTo("17:9");
  await command("Show or Focus Hover");
  await page.locator(".monaco-hover", { hasText: "Tanh(x: T)" }).waitFor();
  await shoot("vscode-hover");
  await page.keyboard.press("Escape");

  await goTo("21:12");
  await command("Show Graph Preview");
  const preview = page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await preview.locator("svg text", { hasText: "MatMul" }).waitFor();
  await goTo("29:8");
  await preview.locator(".node.current", { hasText: "active" }).waitFor();
  for (const key of ["Delete", "Delete", "Delete", "Delete"]) await page.keyboard.press(key);
  await page.keyboard.type("Rel", { delay: 100 });
  await page.locator(".suggest-widget .monaco-list-row", { hasText: "Relu6" }).first().waitFor();
  await pause(1500);
  await shoot("vscode");
  await page.keyboard.press("Escape");
  await command("View: Close Editors in Other Groups");
  await typeNode(page);
  await shoot("vscode-snippet");

  const open = async (name) => {
    await page.keyboard.press("Control+p");
    await page.keyboard.type(name);
    await page.locator(".quick-input-list-entry", { hasText: name }).first().click();
    await page.locator(".tab.active", { hasText: name }).first().waitFor();
  };
  const setTheme = async (theme) => {
    await command("Preferences: Color Theme");
    await page.keyboard.type(`${theme} Modern`);
    await page.locator(".quick-input-list-entry", { hasText: `${theme} Modern` }).first().click();
  };
  await usePreview(page, { command, goTo, shoot, open, setTheme });
}

// With the keyboard alone, as a user would.
async function typeNode(page) {
  const accept = async (label) => {
    await page.locator(".suggest-widget.visible .monaco-list-row.focused", { hasText: label }).waitFor();
    await page.keyboard.press("Enter");
    await pause(500);
  };
  const line = (text) => page.locator(".view-line", { hasText: text }).waitFor();
  await page.keyboard.press("Control+a");
  const source = (name) => `node { name: "${name}" op: "Placeholder" attr { key: "dtype" value { type: DT_HALF } } }\n`;
  await page.keyboard.insertText(source("left") + source("right"));
  await page.keyboard.type("nod", { delay: 100 });
  await accept("node");
  await page.keyboard.type("op", { delay: 100 });
  await accept("op");
  await page.locator(".suggest-widget.visible .monaco-list-row", { hasText: "Placeholder" }).first().waitFor();
  await page.keyboard.type("MatMul", { delay: 100 });
  await accept("MatMul");
  await page.keyboard.press("Control+Space");
  await accept("right");
  await line(/key:\s"T".*DT_HALF/);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Control+Space");
  await accept("left");
  await line(/^\s+input:\s"right"\s*(a:.*)?$/);
  await line(/^\s+input:\s"left"\s*(b:.*)?$/);
}

async function main() {
  writeSettings({ "pbtxt.path": "/nowhere/pbtxt" });
  execFileSync("code-server", [...folders, "--install-extension", vsix], { env });
  const host = `127.0.0.1:${await freePort()}`;
  const off = ["telemetry", "update-check", "workspace-trust", "proxy"].map((name) => `--disable-${name}`);
  // The launcher is a shell script, so the server gets a process group that can be ended whole.
  const server = spawn("code-server", [...folders, "--auth", "none", "--bind-addr", host, ...off], { env, detached: true, stdio: "ignore" });
  const quiet = ["gpu", "quic", "sync", "background-networking", "component-update"].map((name) => `--disable-${name}`);
  let browser, page;
  try {
    for (let tries = 0; tries < 100 && !(await fetch(`http://${host}/healthz`).catch(() => null)); tries++) await pause(300);
    browser = await chromium.launch({ executablePath: which("chromium"), args: [...quiet, "--no-first-run"] });
    page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    await page.route((url) => url.hostname !== "127.0.0.1", (route) => route.abort());
    await use(page, `http://${host}`);
  } catch (error) {
    await page?.screenshot({ path: path.join(screenshots, "vscode-failed.png") });
    throw error;
  } finally {
    await browser?.close();
    process.kill(-server.pid);
  }
}

main();
