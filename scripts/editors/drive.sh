#!/usr/bin/env bash
# Opens examples/faulty.pbtxt in a real editor and checks that the server works there.
# Usage: drive.sh helix|emacs|vscode [SCREENSHOT_FOLDER [LARGE_GRAPH]]
# pbtxt and the editor must be on PATH. Helix needs tmux; VS Code needs code-server, chromium and `make vsix`;
# and for its preview, the absolute path of a graph with thousands of nodes and a padded Conv2D, such as a ResNet.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
project=$(cd "$here/../.." && pwd)
screenshots=$(realpath "${2:-.}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export HOME=$scratch XDG_CONFIG_HOME=$scratch/config XDG_DATA_HOME=$scratch/data XDG_CACHE_HOME=$scratch/cache
mkdir -p "$scratch/work" "$XDG_CONFIG_HOME/helix"
sed 's/^  op: "Tanh"/      op:"Tanh"/' "$project/examples/faulty.pbtxt" >"$scratch/work/faulty.pbtxt"
cd "$scratch/work"

screen() { tmux -S "$scratch/tmux" "$@"; }

expect_on_screen() {
  for _ in $(seq 100); do
    if screen capture-pane -p | grep -qF "$1"; then return; fi
    sleep 0.2
  done
  screen capture-pane -p
  echo "never saw: $1" >&2
  exit 1
}

case ${1:?name an editor} in
helix)
  cp "$project/editors/helix/languages.toml" "$XDG_CONFIG_HOME/helix/"
  # The file is opened from above its folder, and only an override says how to format it.
  mkdir graphs
  mv faulty.pbtxt graphs/
  printf '[[override]]\nfiles = "/graphs/faulty.pbtxt"\nformat.expand-all-children = true\n' >pbtxt.toml
  screen new -d -x 120 -y 45 "$(command -v hx) graphs/faulty.pbtxt"
  trap 'screen kill-server; rm -rf "$scratch"' EXIT
  expect_on_screen '● 4'
  screen send-keys '/Tanh' Enter Space k
  expect_on_screen 'Tanh(x: T) -> y: T'
  screen send-keys Escape
  sleep 0.5
  screen send-keys ':format' Enter
  expect_on_screen '  op: "Tanh"'
  expect_on_screen '      type: DT_FLOAT'
  screen send-keys '/relu' Enter c Sigm
  expect_on_screen 'SigmoidGrad'
  screen capture-pane -p >"$screenshots/helix.txt"
  ;;
emacs)
  emacs -Q --batch -l "$project/editors/emacs/pbtxt-mode.el" -l "$here/emacs.el"
  ;;
vscode)
  cp "${3:?name a large graph in text}" large.pbtxt
  pbtxt fmt - >calls.pbtxt <<'END'
node { name: "call" op: "PartitionedCall" attr { key: "f" value { func { name: "f" } } } }
library { function { signature { name: "f" } node_def { name: "n" op: "Relu" } } }
END
  unzip -p "$project/editors/vscode/pbtxt.vsix" extension/dist/THIRD-PARTY-LICENSES.txt | grep ^vscode-languageclient
  NODE_PATH=$project/editors/vscode/node_modules node "$here/vscode.js" "$project/editors/vscode/pbtxt.vsix" "$screenshots"
  ;;
*) exit 2 ;;
esac
echo "$1: diagnostics, hover, completion and formatting work"
