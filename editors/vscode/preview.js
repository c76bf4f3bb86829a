const vscode = require("vscode");

const PAUSE_MS = 200;
const CONTENT_MODIFIED = -32801;

/** A picture of the graph around the cursor, beside the editor. */
class Preview {
  constructor(languages, currentClient) {
    this.languages = languages;
    this.currentClient = currentClient;
  }

  show() {
    const editor = vscode.window.activeTextEditor;
    if (!this.panel) {
      const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
      this.panel = vscode.window.createWebviewPanel("pbtxt.preview", "Graph", beside, { localResourceRoots: [] });
      this.panel.onDidDispose(() => (this.panel = undefined));
    }
    this.panel.reveal(undefined, true);
    this.follow(editor);
  }

  follow(editor) {
    if (this.panel && editor && this.languages.includes(editor.document.languageId)) {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.draw(editor), PAUSE_MS);
    }
  }

  async draw(editor) {
    const timer = this.timer;
    const { line, character } = editor.selection.active;
    const params = { textDocument: { uri: editor.document.uri.toString() }, position: { line, character } };
    let body;
    try {
      const { svg } = await this.currentClient().sendRequest("pbtxt/draw", params);
      body = svg.slice(svg.indexOf("<svg"));
    } catch (error) {
      if (error.code === CONTENT_MODIFIED) return;
      const message = this.currentClient() ? error.message : "The pbtxt server is not running.";
      body = `<p>${message.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</p>`;
    }
    if (this.panel && timer === this.timer) this.panel.webview.html = page(body);
  }
}

function page(body) {
  return `<!DOCTYPE html>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>body { background: white; color: black; text-align: center } svg { max-width: 100%; height: auto }</style>
${body}`;
}

module.exports = { Preview };
