// Shows what the model makes of the camera, or of a photo.
import { load } from "./recogniser.js";

const $ = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;
const work = document.createElement("canvas");
const pen = work.getContext("2d", { willReadFrequently: true });
let stream = null;
let turn = 0; // rises whenever the user asks for something else, so that what was under way is dropped
let running = Promise.resolve();

function say(title, note = "", rows = []) {
  if ($("answer").textContent !== title) $("answer").textContent = title;
  $("note").textContent = note;
  $("details").replaceChildren(...rows.map(([name, value, share]) => {
    const row = document.createElement("li");
    row.style.setProperty("--share", percent(share));
    for (const text of [name, value]) row.appendChild(document.createElement("span")).textContent = text;
    return row;
  }));
}

const MOST_CAPTIONS = 12; // zones; the names of more would cover each other
const colours = new Map([[null, "#6b7280"]]);

function colourOf(label) {
  if (!colours.has(label)) colours.set(label, `hsl(${(83 + 137.5 * colours.size) % 360} 70% 45%)`);
  return colours.get(label);
}

function drawBox(view, { label, box: [left, top, right, bottom] }, captioned = true) {
  const unit = Math.max(work.width, work.height) / 320;
  view.strokeStyle = view.fillStyle = colourOf(label);
  view.lineWidth = unit;
  view.font = `${8 * unit}px system-ui`;
  view.strokeRect(left, top, right - left, bottom - top);
  if (!captioned) return;
  view.globalAlpha = 0.55;
  view.fillRect(left, top, view.measureText(label ?? "unknown").width + 4 * unit, 11 * unit);
  view.globalAlpha = 1;
  view.fillStyle = "#fff";
  view.fillText(label ?? "unknown", left + 2 * unit, top + 8 * unit);
}

// One picture at a time, since they share a canvas.
function answer(own, source, width, height) {
  running = running.catch(() => {}).then(() => own === turn && answerNow(own, source, width, height));
  return running;
}

async function answerNow(own, source, width, height) {
  Object.assign(work, { width, height });
  pen.fillStyle = "#fff"; // transparency is laid over white, as in training
  pen.fillRect(0, 0, width, height);
  pen.drawImage(source, 0, 0);
  const result = await recognise(work);
  if (own !== turn) return;
  const view = Object.assign($("view"), { width, height, hidden: false }).getContext("2d");
  view.drawImage(work, 0, 0);
  if (result.objects) {
    const counts = new Map();
    for (const object of result.objects) {
      drawBox(view, object);
      counts.set(object.label, (counts.get(object.label) ?? 0) + 1);
    }
    say(`${result.objects.length} found`, "", [...counts].map(([name, count]) => [name ?? "unknown", count, 0]));
  } else if (result.zones) {
    const counts = new Map();
    for (const zone of result.zones) {
      drawBox(view, zone, result.zones.length <= MOST_CAPTIONS);
      counts.set(zone.label ?? "unknown", (counts.get(zone.label ?? "unknown") ?? 0) + 1);
    }
    const totals = [...counts].map(([name, count]) => (result.zones.length > 1 ? `${count} ${name}` : name));
    say(totals.join(", "), "", result.zones.map(({ zone, label, confidence }) => [`${zone}: ${label ?? "unknown"}`, `${percent(confidence)} sure`, confidence]));
  } else {
    const [best, ...others] = result.ranking.slice(0, 3).map(([name]) => name);
    const row = [result.label ?? `Nearest is ${best}`, `${percent(result.confidence)} sure`, result.confidence];
    say(result.label ?? "Unknown", others.length ? `Next nearest: ${others.join(", then ")}.` : "", [row]);
  }
  document.dispatchEvent(new CustomEvent("answer", { detail: result }));
}

function stopCamera() {
  turn++;
  stream?.getTracks().forEach((track) => track.stop());
  stream = null;
  $("camera").textContent = "Use the camera";
}

async function useCamera() {
  if (stream) return stopCamera();
  const own = ++turn;
  const wanted = { video: { facingMode: "environment", width: 640 } };
  const opened = await navigator.mediaDevices?.getUserMedia(wanted).catch(() => null);
  if (own !== turn) return opened?.getTracks().forEach((track) => track.stop());
  if (!opened) return say("No camera", "Allow the camera for this page, which must come by https or from localhost. Or choose a photo.");
  stream = opened;
  $("camera").textContent = "Stop the camera";
  const video = Object.assign(document.createElement("video"), { srcObject: stream, muted: true, playsInline: true });
  await video.play().catch(() => {}); // stopping at once interrupts it
  while (own === turn) {
    if (video.videoWidth) await answer(own, video, video.videoWidth, video.videoHeight);
    await new Promise(requestAnimationFrame);
  }
}

async function usePhoto(file) {
  if (!file) return;
  stopCamera();
  const own = turn;
  const bitmap = await createImageBitmap(file).catch(() => null);
  if (bitmap) return answer(own, bitmap, bitmap.width, bitmap.height);
  if (own !== turn) return;
  $("view").hidden = true;
  say("Not a photo", `${file.name}: this browser cannot read it. Try a JPEG or PNG.`);
}

say("Loading…");
const recognise = await load().catch((error) => {
  say("The model did not load", "Copy the whole exported folder to the web server.");
  throw error;
});
say("What is this?", "Show it to the camera, or choose a photo.");
$("camera").disabled = $("choose").disabled = false;
$("camera").onclick = ({ detail }) => detail > 1 || useCamera(); // a double click is one press
$("choose").onclick = () => $("photo").click();
$("photo").onchange = ({ target }) => {
  usePhoto(target.files[0]);
  target.value = ""; // or choosing the same photo again would change nothing
};
ondragover = (event) => event.preventDefault();
ondrop = (event) => {
  event.preventDefault();
  usePhoto(event.dataTransfer.files[0]);
};
