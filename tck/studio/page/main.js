// Which screen shows, and keeping it in step with the workspace.
import { check } from "./screens/check.js";
import { exportIt } from "./screens/export.js";
import { gather } from "./screens/gather.js";
import { improve } from "./screens/improve.js";
import { label } from "./screens/label.js";
import { review } from "./screens/review.js";
import { show } from "./screens/show.js";
import { states } from "./screens/states.js";
import { train } from "./screens/train.js";
import { tryIt } from "./screens/try.js";
import { watch } from "./screens/watch.js";
import { Locked, Unreachable, get, inTurn, latestOnly, onRefresh, post } from "./server.js";
import { complain, fill, h, notice, pause } from "./ui.js";

// A screen is a function of the present state, which is called again whenever that changes. Its `hooks` are:
// onLeave, onKey, onJob (news of a running job), and keep (true from its handler leaves the screen as it is).
const SCREENS = { gather, show, states, label, train, try: tryIt, review, check, watch, improve, export: exportIt };
const BUSY_WITH = { name: "train", find: "train", states: "states", outline: "show", improve: "improve" };
const POLL_MILLISECONDS = 700;

const main = document.querySelector("main");
const undo = document.getElementById("undo");
const redo = document.getElementById("redo");
const offline = document.getElementById("offline");
const locked = document.getElementById("locked");
const latest = latestOnly();
let showing = {}; // the screen's name and its hooks' handlers
let drawn = null; // the state that is on the page
let drawing = Promise.resolve();

const markOf = ({ revision, job }) => `${revision} ${job.state} ${job.started}`;

// Settles when the page shows a state that was asked for no earlier than now.
async function redraw() {
  drawing = latest(() => get("state"), draw);
  for (let awaited; awaited !== drawing; ) await (awaited = drawing);
}

async function draw(state) {
  const [wanted] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(SCREENS, wanted) ? wanted : "gather";
  drawn = state;
  drawFrame(name, state);
  if (showing.name === name && showing.keep?.(state)) return;
  const fresh = { name };
  const hooks = Object.fromEntries(["onLeave", "onKey", "onJob", "keep"].map((hook) => [hook, (handler) => (fresh[hook] = handler)]));
  if (showing.name !== name) replace({}, h("progress", { "aria-label": "Opening" }));
  let content;
  try {
    content = await SCREENS[name](state, hooks);
  } catch (error) {
    content = h("p.poor", error.message);
  }
  if (drawn === state) replace(fresh, content);
  else fresh.onLeave?.();
}

// What was being typed, and where the focus was, outlast a redraw.
function replace(screen, content) {
  showing.onLeave?.();
  const moved = showing.name !== screen.name;
  const focused = document.activeElement.id;
  const typed = moved ? [] : [...main.querySelectorAll("input[type=text][id]")];
  showing = screen;
  fill(main, content).dataset.screen = screen.name ?? "";
  for (const { id, value } of typed) Object.assign(document.getElementById(id) ?? {}, { value });
  if (moved) scrollTo(0, 0);
  if (document.querySelector("dialog")) return;
  const again = !moved && focused && document.getElementById(focused);
  (again || main.querySelector(".hero input[type=text]") || main).focus({ preventScroll: true });
}

function drawFrame(name, state) {
  document.getElementById("workspace").textContent = state.name;
  for (const each of document.querySelectorAll("nav a")) {
    each.ariaCurrent = each.hash === `#${name}` ? "page" : null;
    each.classList.toggle("busy", state.job.state === "running" && each.hash === `#${BUSY_WITH[state.job.kind]}`);
  }
  undo.disabled = !state.undo;
  undo.textContent = undo.title = state.undo ? `Undo: ${state.undo.action}` : "Undo";
  redo.disabled = !state.redo;
  redo.title = state.redo ? `Redo: ${state.redo.action}` : "Redo";
}

// Training, another tab or a command may change things at any time.
async function poll() {
  let fault = null;
  for (;; await pause(POLL_MILLISECONDS)) {
    const pulse = await get("pulse").catch((error) => error);
    const wasOffline = !offline.hidden || !locked.hidden;
    locked.hidden = !(pulse instanceof Locked);
    offline.hidden = !(pulse instanceof Unreachable) || !locked.hidden;
    if (pulse instanceof Error) {
      if (!(pulse instanceof Unreachable) && pulse.message !== fault) complain(pulse);
      fault = pulse.message;
    } else if (wasOffline || !drawn || markOf(pulse) !== markOf(drawn)) await redraw();
    else if (pulse.job.state === "running") showing.onJob?.(pulse.job);
  }
}

// It waits its turn, so that it takes back a drop that is still on its way, and not what came before.
const travel = (way, said) => inTurn(async () => {
  if (!drawn?.[way]) return;
  const { action, step } = drawn[way];
  await post(way, { step });
  notice(`${said}: ${action}.`);
}).catch(complain);

undo.onclick = () => travel("undo", "Taken back");
redo.onclick = () => travel("redo", "Brought back");
onkeydown = (event) => {
  if (document.querySelector("dialog") || event.altKey || event.repeat) return;
  const typing = event.target.matches("input[type=text]");
  if (event.ctrlKey || event.metaKey) {
    const key = event.key.toLowerCase();
    if (!["z", "y"].includes(key) || (typing && event.target.value)) return;
    event.preventDefault();
    (key === "y" || event.shiftKey ? redo : undo).onclick();
  } else if (!typing && !event.target.matches("select") && /^[a-z0-9]$/i.test(event.key) && showing.onKey) {
    event.preventDefault(); // or the key that opens a dialog would be typed into it
    showing.onKey(event.key.toLowerCase());
  }
};
// After a change another button may lie under the pointer, so the second half of a double click presses nothing.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.stopPropagation();
  event.preventDefault();
}, true);
ondragover = (event) => event.preventDefault();
ondrop = (event) => {
  event.preventDefault(); // or the browser would leave the page
  notice("Nothing was added. Drop files on a card: the thing that they show, or the place where they belong.", "warning");
};
onhashchange = redraw;
onRefresh(redraw);
fill(document.querySelector("nav"), Object.keys(SCREENS).map((each) => h("a", { href: `#${each}` }, each[0].toUpperCase() + each.slice(1))));
await redraw();
poll();
