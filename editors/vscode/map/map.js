// Runs in the preview's page: shows the server's picture, pans and zooms it, and reports clicks.
const editor = acquireVsCodeApi();
const element = (id) => document.getElementById(id);
const frame = document.querySelector("main");
const picture = element("picture");

// Below this scale, text is too small to read. Only the user may zoom out further.
const READABLE = 0.8;
const ZOOM_STEP = 1.25;
// A pointer that moves further than this, in pixels, drags rather than clicks.
const SLIP = 4;

const view = { x: 0, y: 0, scale: 1 };
let shown = {};
let lastClicked;

function move(x, y, scale = view.scale) {
  Object.assign(view, { x, y, scale });
  picture.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
}

/** The point at `x` and `y` in the frame stays where it is. */
function zoom(factor, x = frame.clientWidth / 2, y = frame.clientHeight / 2) {
  const scale = Math.min(Math.max(view.scale * factor, 0.02), 4);
  const ratio = scale / view.scale;
  move(x - (x - view.x) * ratio, y - (y - view.y) * ratio, scale);
}

function centreOn(part) {
  const [box, outer] = [part, frame].map((each) => each.getBoundingClientRect());
  const offset = (start, size) => outer[start] + outer[size] / 2 - (box[start] + box[size] / 2);
  move(view.x + offset("left", "width"), view.y + offset("top", "height"));
}

const fittingScale = () => Math.min(frame.clientWidth / picture.offsetWidth, frame.clientHeight / picture.offsetHeight, 1);

function fit() {
  move(0, 0, fittingScale());
  centreOn(picture);
}

function show(message) {
  const isSame = message.node === shown.node && message.file === shown.file && message.whole === shown.whole;
  const isUnchanged = isSame && message.svg && message.svg === shown.svg;
  shown = message;
  element("title").textContent = [message.file, message.node].filter(Boolean).join(" › ");
  element("mode").textContent = message.whole ? "Around the cursor" : "Whole graph";
  element("close").hidden = !message.opened.length;
  if (message.problem) {
    picture.textContent = message.problem;
    move(16, 16, 1);
  } else if (!isUnchanged) {
    picture.replaceChildren(new DOMParser().parseFromString(message.svg, "image/svg+xml").documentElement);
    arrange(message);
  }
}

function arrange({ boxes, node }) {
  const parts = Object.entries(boxes).map(([id, box]) => [element(id), box]);
  for (const [part, box] of parts) {
    part.classList.toggle("closed", box.key !== undefined || box.isCall);
    part.classList.toggle("current", box.name === node);
    if (box.severity) part.classList.add(box.severity);
  }
  const inside = lastClicked && parts.find(([, box]) => (box.name ?? box.key).startsWith(lastClicked))?.[0];
  const centre = inside ?? picture.querySelector(".current");
  lastClicked = undefined;
  if (fittingScale() >= READABLE) {
    fit();
    return;
  }
  move(0, 0, Math.max(view.scale, READABLE));
  centreOn(centre ?? parts[0][0]);
}

frame.addEventListener("pointerdown", (down) => {
  const start = { ...view };
  const box = shown.boxes?.[down.target.closest(".node")?.id];
  let isDrag = false;
  frame.setPointerCapture(down.pointerId);
  frame.onpointermove = ({ clientX, clientY }) => {
    isDrag ||= Math.hypot(clientX - down.clientX, clientY - down.clientY) > SLIP;
    if (isDrag) move(start.x + clientX - down.clientX, start.y + clientY - down.clientY);
  };
  frame.onpointerup = () => {
    frame.onpointermove = frame.onpointerup = null;
    if (box && !isDrag) {
      lastClicked = box.key;
      editor.postMessage(box);
    }
  };
});

frame.addEventListener("wheel", (event) => {
  event.preventDefault();
  if (event.ctrlKey || event.metaKey) {
    zoom(ZOOM_STEP ** (-event.deltaY / 100), event.clientX - frame.offsetLeft, event.clientY - frame.offsetTop);
  } else {
    move(view.x - event.deltaX, view.y - event.deltaY);
  }
});

element("in").onclick = () => zoom(ZOOM_STEP);
element("out").onclick = () => zoom(1 / ZOOM_STEP);
element("fit").onclick = fit;
element("mode").onclick = () => editor.postMessage({ whole: !shown.whole });
element("close").onclick = () => editor.postMessage({ closeAll: true });
window.addEventListener("message", ({ data }) => show(data));
editor.postMessage({});
