// A camera's live picture, with its lines and zones: drawing them, and what the model says of each.
import { eventLine, expectation, shapeLine } from "./events.js";
import { Unreachable, change, get, inTurn, post } from "./server.js";
import { askShape, overlay } from "./shapes.js";
import { boxOver, loaded, placeOf, stage } from "./stage.js";
import { button, complain, fill, h, pause } from "./ui.js";

const FRAME_MILLISECONDS = 150;
const HINTS = { line: "Click the line's two ends. The arrow will show which way is forward.", zone: "Click the zone's corners in order, then Finish." };

// `onView` is told of each view that comes.
export function liveView(camera, model, onView = () => {}) {
  const scene = stage("Connecting…");
  const trouble = h("p.poor", { role: "alert" });
  const tools = h(".row");
  const shapes = h(".stack.tight.shape-list");
  const events = h("ol.events", { id: "events" });
  const said = new Map(); // the element that has each shape's news
  let stopped = false;
  let last = null; // the image, and the server's view of it
  let drawing = null; // its kind, and its points so far

  function draw() {
    if (!last) return;
    const { size, things, zones } = last.view;
    const boxes = things.map(({ label, box }) => boxOver({ label, box: box.map((edge, at) => edge / size[at % 2]) }));
    scene.show(last.image, [boxes, overlay(camera.size ?? size, camera, model ? zones : camera.zone, drawing)]);
  }

  function start(kind) {
    drawing = kind && { kind, points: [] };
    scene.frame.classList.toggle("pointable", Boolean(kind));
    const starter = (each) => button("", `Draw a ${each}`, () => start(each), { disabled: !last });
    fill(tools, kind
      ? [h("p.grow", HINTS[kind]), kind === "zone" && button("primary", "Finish", finish), button("quiet", "Cancel", () => start(null))]
      : [starter("zone"), model?.kind === "find" && starter("line"), model?.kind === "name" && h("p.soft", "Lines need a model that finds things.")]);
    draw();
  }

  const saver = (kind, points, edits) => (given) => inTurn(() => post("draw", { camera: camera.id, kind, name: given.name, shape: { points, ...given }, size: last?.view.size, edits }));

  async function finish() {
    const { kind, points } = drawing;
    if (kind === "zone" && points.length < 3) throw new Error("A zone needs three corners or more.");
    await askShape(kind, camera, model, saver(kind, points, false));
    start(null);
  }

  scene.frame.onclick = (event) => {
    if (!drawing) return;
    drawing.points.push(placeOf(event, scene.frame).map((share, axis) => Math.round(share * (camera.size ?? last.view.size)[axis])));
    draw();
    if (drawing.kind === "line" && drawing.points.length === 2) finish().catch(complain);
  };

  function tell(view) {
    const canSee = Boolean(view?.online && !view.cause);
    for (const kind of model ? ["line", "zone"] : []) {
      for (const { name } of camera[kind]) fill(said.get(`${kind} ${name}`), shapeLine(kind, view?.[`${kind}s`].find((each) => each.name === name)?.last, canSee));
    }
    fill(trouble, view?.online && view.cause);
  }

  async function look() {
    const view = await get("view", { camera: camera.id });
    const image = view.online && view.picture && (await loaded(view.picture));
    if (stopped) return;
    const isFirst = !last;
    if (image) last = { image, view };
    if (image && isFirst) start(null);
    if (image) draw();
    else scene.show(null, [], view.cause?.concat(" Trying again.") ?? "Connecting…");
    tell(view);
    fill(events, view.events.length ? view.events.map(eventLine) : h("li.soft", "None yet."));
    onView(view);
  }

  async function follow() {
    for (; !stopped; await pause(FRAME_MILLISECONDS)) {
      await look().catch(async (error) => {
        if (!(error instanceof Unreachable)) scene.show(null, [], error.message);
        tell(null);
        await pause(2000);
      });
    }
  }

  function row(kind, shape) {
    const { name, points, expect } = shape;
    said.set(`${kind} ${name}`, h("span.grow.said"));
    const gone = Object.keys(expect ?? {}).find((thing) => !model?.classes.includes(thing));
    const edit = () => askShape(kind, camera, model, saver(kind, points, true), shape);
    const remove = () => change("draw", { camera: camera.id, kind, name });
    return h(
      ".row.shape", h("b.name", name), said.get(`${kind} ${name}`),
      expect && h(`span.${gone ? "poor" : "soft"}`, expectation(expect), gone && ` The model has no “${gone}”.`),
      kind === "zone" && model && button("quiet", "Edit", edit, { "aria-label": `Edit ${name}` }),
      button("quiet", "Remove", remove, { "aria-label": `Remove ${name}` }),
    );
  }

  fill(shapes, ["line", "zone"].map((kind) => camera[kind].map((shape) => row(kind, shape))));
  start(null);
  follow();
  return { content: [scene.element, trouble, tools, shapes], events, stop: () => (stopped = true) };
}
