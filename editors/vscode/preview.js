const { randomUUID } = require("node:crypto");
const path = require("node:path");
const vscode = require("vscode");

const PAUSE_MS = 200;
const CONTENT_MODIFIED = -32801;

/** A map of the graph around the cursor, beside the editor. `map/` has the page that shows it. */
class Preview {
  constructor(languages, currentClient, extensionUri) {
    this.languages = languages;
    this.currentClient = currentClient;
    this.folder = vscode.Uri.joinPath(extensionUri, "map");
    this.whole = false;
    this.opened = [];
  }

  show() {
    const editor = vscode.window.activeTextEditor;
    if (!this.panel) {
      const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
      const options = { enableScripts: true, localResourceRoots: [this.folder] };
      this.panel = vscode.window.createWebviewPanel("pbtxt.preview", "Graph", beside, options);
      this.panel.onDidDispose(() => (this.panel = undefined));
      this.panel.webview.onDidReceiveMessage((message) => this.obey(message));
      this.panel.webview.html = page((name) => this.panel.webview.asWebviewUri(vscode.Uri.joinPath(this.folder, name)));
    }
    this.panel.reveal(undefined, true);
    this.follow(editor);
  }

  follow(editor) {
    if (this.panel && editor && this.languages.includes(editor.document.languageId)) {
      if (editor.document !== this.editor?.document) this.opened = [];
      this.editor = editor;
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.draw(), PAUSE_MS);
    }
  }

  /** A message with nothing in it only asks for the picture, as a page does that has just loaded. */
  async obey({ position, key, whole, closeAll }) {
    if (!this.editor) return;
    if (position) {
      const selection = new vscode.Range(position.line, position.character, position.line, position.character);
      const { document, viewColumn } = this.editor;
      this.follow(await vscode.window.showTextDocument(document, { viewColumn, selection }));
      return;
    }
    if (key !== undefined) this.opened.push(key);
    if (closeAll) this.opened = [];
    this.whole = whole ?? this.whole;
    await this.draw();
  }

  async draw() {
    const request = (this.request = {});
    const { document, selection } = this.editor;
    const { line, character } = selection.active;
    const view = { whole: this.whole, opened: this.opened };
    const params = { textDocument: { uri: document.uri.toString() }, position: { line, character }, ...view };
    let picture;
    try {
      picture = await this.currentClient().sendRequest("pbtxt/draw", params);
    } catch (error) {
      if (error.code === CONTENT_MODIFIED) return;
      picture = { problem: this.currentClient() ? error.message : "The pbtxt server is not running." };
    }
    // A server that has just started knows no document yet, and answers with nothing.
    if (picture && this.panel && request === this.request) {
      const file = path.basename(document.fileName);
      this.panel.title = `Graph: ${file}`;
      this.panel.webview.postMessage({ ...picture, ...view, file });
    }
  }
}

function page(address) {
  const nonce = randomUUID();
  return `<!DOCTYPE html>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'">
<link nonce="${nonce}" rel="stylesheet" href="${address("map.css")}">
<header>
  <span id="title"></span>
  <button id="close" hidden>Close all</button>
  <button id="mode">Whole graph</button>
  <button id="fit">Fit</button>
  <button id="out" aria-label="Zoom out">−</button>
  <button id="in" aria-label="Zoom in">+</button>
</header>
<main><div id="picture"></div></main>
<script nonce="${nonce}" src="${address("map.js")}"></script>`;
}

module.exports = { Preview };
