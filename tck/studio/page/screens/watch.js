// Cameras by their addresses, the lines and zones on each one's picture, and the events that tck watch would send.
import { eventLine, shapeLine } from "../events.js";
import { Unreachable, address, change, get, refresh } from "../server.js";
import { askShape, overlay } from "../shapes.js";
import { boxOver, loaded, placeOf, stage } from "../stage.js";
import { button, complain, fill, h, needsModel, pause, select } from "../ui.js";

const FRAME_MILLISECONDS = 150;
const HINTS = { line: "Click the line's two ends. The arrow will show which way is forward.", zone: "Click the zone's corners in order, then Finish." };
let chosen = null; // a camera's id

export async function watch(state, { onLeave, keep }) {
  const { model } = state;
  if (!model?.classes.length) return needsModel("Then put it to work on a camera: count what crosses a line, and check what lies in a zone.");
  const listed = await get("cameras");
  const { cameras } = listed;
  const camera = cameras.find(({ id }) => id === chosen) ?? cameras.at(-1);
  if (!camera) return [h("h1", "Watch"), cameraForm()];
  const choose = (id) => {
    chosen = id;
    refresh();
  };
  const live = liveView(camera, model);
  onLeave(live.stop);
  // A clip that tck watch has kept must interrupt neither the picture nor a drawing.
  const basis = (now) => JSON.stringify([now.cameras, now.model?.learned, chosen]);
  const drawnFrom = basis(state);
  keep((now) => basis(now) === drawnFrom);
  const remove = () => change("remove_camera", { camera: camera.id }, `Removed “${camera.name}”.`);
  return [
    h("h1", "Watch"),
    h(".halves",
      h("section.card", { "aria-label": "Camera" },
        h(".row", select("Camera", cameras.map(({ id, name }) => [id, name]), camera.id, choose), h("span.grow"), button("quiet", "Remove", remove)),
        h("p.soft", camera.source),
        live.picture, live.tools, live.shapes,
      ),
      h("section.card", { "aria-label": "Events" }, h("h2", "Events"), live.events),
    ),
    h(".halves", settingsCard(listed), cameraForm()),
  ];
}

function cameraForm() {
  const name = h("input", { type: "text", id: "camera-name", required: true, maxLength: 64, "aria-label": "Camera's name", placeholder: "Its name, such as bench" });
  const where = h("input", { type: "text", id: "camera-address", required: true, autocomplete: "off", "aria-label": "Camera's address", placeholder: "rtsp://user:password@host/stream" });
  const onsubmit = async (event) => {
    event.preventDefault();
    if (!(await change("add_camera", { name: name.value, address: where.value }))) return;
    chosen = null; // so that the newest shows
    await refresh();
    for (const field of document.querySelectorAll("#camera-name, #camera-address")) field.value = "";
  };
  const text = "RTSP, or MJPEG over HTTP. Type 0 for this machine's own camera.";
  return h("form.card", { onsubmit, "aria-label": "Add a camera" }, h("h2", "Add a camera"), h("p.soft", text), name, where, h(".row", h("button.primary", "Add the camera")));
}

function settingsCard({ variables, model }) {
  const needed = Object.entries(variables).map(([variable, name]) => `export ${variable}='the address of ${name}'`);
  return h(
    "section.card",
    h("h2", "Leave it running"),
    h("p.soft", "The studio watches only while this page is open. The settings file does the same for good, and keeps clips for Improve. It holds no password: tck watch finds the addresses among your own settings."),
    h(".row", h("a.button.primary", { href: address("watch_settings"), download: "watch.toml" }, "Download watch.toml")),
    h("pre", { id: "commands", tabIndex: 0 }, `tck watch "${model}" --config watch.toml`),
    needed.length > 0 && [h("p.soft", "On another machine, or as another user, first give the addresses:"), h("pre", { id: "variables", tabIndex: 0 }, needed.join("\n"))],
  );
}

function liveView(camera, model) {
  const scene = stage("Connecting…");
  const tools = h(".row");
  const shapes = h(".stack.tight");
  const events = h("ol.events", { id: "events" });
  const totals = new Map();
  let stopped = false;
  let last = null; // the image, and the server's view of it
  let drawing = null; // its kind, and its points so far

  function draw() {
    if (!last) return;
    const { size, things } = last.view;
    const boxes = things.map(({ label, box }) => boxOver({ label, box: box.map((edge, at) => edge / size[at % 2]) }));
    scene.show(last.image, [boxes, overlay(size, camera, drawing)]);
  }

  function start(kind) {
    drawing = kind && { kind, points: [] };
    scene.frame.classList.toggle("pointable", Boolean(kind));
    const starter = (each) => button("", `Draw a ${each}`, () => start(each), { disabled: !last });
    fill(tools, kind
      ? [h("p.grow", HINTS[kind]), kind === "zone" && button("primary", "Finish", finish), button("quiet", "Cancel", () => start(null))]
      : [starter("zone"), model.kind === "find" ? starter("line") : h("p.soft", "Lines need a model that finds things.")]);
    draw();
  }

  async function finish() {
    const { kind, points } = drawing;
    if (kind === "zone" && points.length < 3) throw new Error("A zone needs three corners or more.");
    const given = await askShape(kind, camera, model);
    start(null);
    if (given) await change("draw", { camera: camera.id, kind, name: given.name, shape: { points, ...given }, size: last.view.size });
  }

  scene.frame.onclick = (event) => {
    if (!drawing) return;
    drawing.points.push(placeOf(event, scene.frame).map((share, axis) => Math.round(share * last.view.size[axis])));
    draw();
    if (drawing.kind === "line" && drawing.points.length === 2) finish().catch(complain);
  };

  async function look() {
    const view = await get("view", { camera: camera.id });
    const image = view.online && view.picture && (await loaded(view.picture));
    if (stopped) return;
    const isFirst = !last;
    if (image) last = { image, view };
    if (image && isFirst) start(null);
    if (image) draw();
    else scene.show(null, [], view.events.find(({ type }) => type === "camera")?.cause?.concat(" Trying again.") ?? "Connecting…");
    for (const [kind, list] of [["line", view.lines], ["zone", view.zones]]) {
      for (const each of list) fill(totals.get(`${kind} ${each.name}`) ?? h(""), shapeLine(kind, each.last));
    }
    fill(events, view.events.length ? view.events.map(eventLine) : h("li.soft", "None yet."));
  }

  async function follow() {
    for (; !stopped; await pause(FRAME_MILLISECONDS)) {
      await look().catch(async (error) => {
        if (!(error instanceof Unreachable)) scene.show(null, [], error.message);
        await pause(2000);
      });
    }
  }

  fill(shapes, ["line", "zone"].map((kind) => camera[kind].map(({ name }) => {
    totals.set(`${kind} ${name}`, h("span.soft.grow"));
    const remove = () => change("draw", { camera: camera.id, kind, name });
    return h(".row.shape", h("b.name", name), totals.get(`${kind} ${name}`), button("quiet", "Remove", remove, { "aria-label": `Remove ${name}` }));
  })));
  start(null);
  follow();
  return { picture: scene.element, tools, shapes, events, stop: () => (stopped = true) };
}
