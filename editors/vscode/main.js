const { execFile } = require("node:child_process");
const { homedir } = require("node:os");
const { promisify } = require("node:util");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");
const { Preview } = require("./preview");

// Other extensions give these files the other two ids.
const LANGUAGES = ["pbtxt", "textproto", "prototext"];
let client;

// Tells the server how to open the values of a field that was just accepted.
const suggestAgain = {
  fillClientCapabilities(capabilities) {
    capabilities.experimental = { ...capabilities.experimental, suggestCommand: "editor.action.triggerSuggest" };
  },
  initialize() {},
  getState: () => ({ kind: "static" }),
  clear() {},
};

async function start() {
  await stop();
  const command = vscode.workspace.getConfiguration("pbtxt").get("path");
  // Not in the workspace, where a program of that name might be found first.
  const options = { cwd: homedir() };
  try {
    await promisify(execFile)(command, ["--version"], options);
  } catch {
    explainMissingServer();
    return;
  }
  const documentSelector = LANGUAGES.flatMap((language) => ["file", "untitled"].map((scheme) => ({ language, scheme })));
  client = new LanguageClient("pbtxt", "pbtxt", { command, args: ["lsp"], options }, { documentSelector });
  client.registerFeature(suggestAgain);
  await client.start();
}

async function explainMissingServer() {
  const message =
    "The pbtxt command was not found. Install it with `pipx install .` in a checkout of pbtxt, " +
    "then put it on PATH or give its path in the setting pbtxt.path.";
  if (await vscode.window.showErrorMessage(message, "Open Settings")) {
    // The setting belongs to the machine that the server runs on, so a remote window has it on another tab.
    const open = vscode.env.remoteName ? "openRemoteSettings" : "openGlobalSettings";
    await vscode.commands.executeCommand(`workbench.action.${open}`, { query: "pbtxt.path" });
  }
}

async function stop() {
  const running = client;
  client = undefined;
  await running?.stop();
}

async function activate(context) {
  const preview = new Preview(LANGUAGES, () => client, context.extensionUri);
  // One at a time, or two servers would run. The preview could not be drawn meanwhile.
  let started = Promise.resolve();
  const restart = () => (started = started.then(start, start).then(() => preview.follow(preview.editor)));
  context.subscriptions.push(
    vscode.commands.registerCommand("pbtxt.restart", restart),
    vscode.commands.registerCommand("pbtxt.preview", () => preview.show()),
    vscode.window.onDidChangeTextEditorSelection((event) => preview.follow(event.textEditor)),
    vscode.window.onDidChangeActiveTextEditor((editor) => preview.follow(editor)),
    vscode.workspace.onDidChangeTextDocument(() => preview.follow(vscode.window.activeTextEditor)),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("pbtxt.path") && restart()),
  );
  await restart();
}

module.exports = { activate, deactivate: stop };
