// The live view. It asks for everything again and again, and keeps no state of its own.

const PAUSE = 100; // milliseconds between requests
const LONG_PAUSE = 1000; // while the page is hidden, or the server is gone
const TEXT_PIXELS = 14;
const MOST_CAPTIONS = 12; // zones; the names of more would cover each other
const COLOURS = { line: "#d97706", zone: "#2457d6", complete: "#17753a", incomplete: "#c0262d" };

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

// Leaves a list alone while it says the same, so that its text can be selected.
function fill(parent, children) {
  if (parent.textContent !== children.map((child) => child.textContent).join("")) parent.replaceChildren(...children);
}

function listed(counts, unknown = 0) {
  const entries = [...Object.entries(counts), ...(unknown ? [["unknown", unknown]] : [])];
  return entries.map(([label, number]) => `${label} × ${number}`).join(", ");
}

function zoneText(zone) {
  const contents = "label" in zone ? (zone.label ?? "unknown") : listed(zone.counts, zone.unknown) || "empty";
  if (zone.complete === undefined) return contents;
  if (zone.complete) return `complete: ${contents}`;
  const faults = [
    ["missing", listed(zone.missing)],
    ["extra", listed(zone.extra, zone.unknown)],
  ];
  return faults.filter(([, what]) => what).map((fault) => fault.join(" ")).join("; ");
}

const TELLINGS = {
  crossed: (event) => `${event.label ?? "An unknown thing"} crossed ${event.line}, ${event.direction}`,
  zone: (event) => `${event.zone}: ${zoneText(event)}`,
  label: (event) => (event.zone ? `${event.zone}: ${zoneText(event)}` : `Sees ${event.label ?? "nothing that it knows"}`),
  camera: (event) => (event.problem ? `Cannot see: ${event.problem}` : "problem" in event ? "Sees again" : event.online ? "Online" : "Offline"),
  model: (event) => (event.ok ? "Took up a changed model" : "Refused a changed model"),
};

// An arrow from the middle of a line, the way that counts as forward.
function arrow([[x1, y1], [x2, y2]], size) {
  const scale = size / Math.hypot(x2 - x1, y2 - y1);
  const [alongX, alongY] = [x2 - x1, y2 - y1].map((length) => length * scale);
  const at = (forward, along) => [
    (x1 + x2) / 2 + forward * alongY + along * alongX,
    (y1 + y2) / 2 - forward * alongX + along * alongY,
  ];
  return [at(0, 0), at(2, 0), at(1.4, 0.5), at(2, 0), at(1.4, -0.5)];
}

function draw(svg, camera) {
  const [width, height] = camera.size;
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  const size = TEXT_PIXELS * Math.max(width / (svg.clientWidth || width), height / (svg.clientHeight || height));
  const caption = (text, [x, y], stroke) => {
    const left = Math.max(0, Math.min(x, width - 0.62 * size * text.length)) + size / 4;
    return shape("text", { x: left, y: Math.min(Math.max(y, size), height - size / 3), stroke, "font-size": size }, text);
  };
  const zones = camera.zones.flatMap(({ name, points, last }) => {
    const stroke = last?.complete === undefined ? (last?.colour ?? COLOURS.zone) : COLOURS[last.complete ? "complete" : "incomplete"];
    const outline = shape("polygon", last?.colour ? { points, stroke, class: "filled" } : { points, stroke, "stroke-dasharray": "8 5" });
    if (last?.colour) outline.style.fill = stroke;
    if (camera.zones.length > MOST_CAPTIONS) return [outline];
    return [outline, caption(last?.colour ? `${name}: ${zoneText(last)}` : name, [points[0][0], points[0][1] - size / 2], stroke)];
  });
  const lines = camera.lines.flatMap(({ name, points }) => [
    shape("polyline", { points, stroke: COLOURS.line }),
    shape("polyline", { points: arrow(points, size), stroke: COLOURS.line }),
    caption(name, points[0], COLOURS.line),
  ]);
  const things = camera.things.flatMap(({ label, track, colour, box: [x, y, right, bottom] }) => [
    shape("rect", { x, y, width: right - x, height: bottom - y, stroke: colour }),
    caption(`${label ?? "unknown"}${track ? ` #${track}` : ""}`, [x, y + size * 1.1], colour),
  ]);
  svg.replaceChildren(...zones, ...lines, ...things);
}

function newCard() {
  const card = document.querySelector("#camera").content.firstElementChild.cloneNode(true);
  const svg = card.querySelector("svg");
  // The place under the pointer, for writing lines and zones into the settings.
  svg.addEventListener("pointermove", (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    card.querySelector(".pointer").textContent = `[${Math.round(x)}, ${Math.round(y)}]`;
  });
  return card;
}

function showCamera(card, camera) {
  card.querySelector("h2").textContent = camera.name;
  card.classList.toggle("offline", !camera.online || !!camera.problem);
  card.querySelector(".cause").textContent = camera.cause ?? "";
  Object.assign(card.querySelector(".state"), {
    textContent: camera.online ? (camera.problem ?? "online") : "offline",
    className: `state ${camera.online && !camera.problem ? "good" : "poor"}`,
  });
  if (camera.picture) {
    Object.assign(card.querySelector("img"), { src: camera.picture, hidden: false });
    draw(card.querySelector("svg"), camera);
  }
  const lines = camera.lines.flatMap(({ name, last }) => [
    element("dt", name),
    element("dd", last ? listed(last.counts, last.unknown) : "nothing has crossed yet"),
  ]);
  const zones = camera.zones.flatMap(({ name, last }) => [
    element("dt", name),
    element("dd", last ? zoneText(last) : camera.cause ? "not known" : "not settled yet", { true: "good", false: "poor" }[last?.complete]),
  ]);
  const states = Object.create(null);
  for (const { last } of camera.zones) if (last?.colour) states[last.label ?? "unknown"] = (states[last.label ?? "unknown"] ?? 0) + 1;
  const totals = zones.length > 2 && listed(states) ? [element("dt", "In all"), element("dd", listed(states))] : [];
  fill(card.querySelector("dl"), [...lines, ...totals, ...zones]);
}

function faultsOf({ sinks, state, model, keep }) {
  return [
    ...Object.entries(sinks).map(([kind, { fault, waiting }]) => fault && `${kind}: ${fault}. Events waiting: ${waiting}.`),
    state.fault && `${state.fault}.`,
    model.fault && `The changed model is refused, and the old one goes on. ${model.fault}`,
    keep?.fault && `Clips cannot be kept: ${keep.fault}.`,
  ].filter(Boolean);
}

function show(view) {
  const cards = document.querySelector("#cameras");
  if (cards.children.length !== view.cameras.length) cards.replaceChildren(...view.cameras.map(newCard));
  view.cameras.forEach((camera, at) => showCamera(cards.children[at], camera));
  const events = view.events.map((event) => {
    const item = element("li", `${view.cameras.length > 1 ? `${event.camera}: ` : ""}${TELLINGS[event.type](event)}`);
    item.prepend(element("time", new Date(event.time).toLocaleTimeString()));
    return item;
  });
  fill(document.querySelector("#events"), events);
  fill(document.querySelector("#faults"), faultsOf(view.health).map((fault) => element("li", fault)));
}

function showGone() {
  fill(document.querySelector("#faults"), [element("li", "tck watch does not answer. What is shown here is old.")]);
  for (const card of document.querySelectorAll(".camera")) {
    card.classList.add("offline");
    card.querySelector(".state").textContent = "";
  }
}

async function refresh() {
  const view = await fetch("view", { signal: AbortSignal.timeout(5000) }).then((reply) => reply.json()).catch(() => null);
  setTimeout(refresh, view && !document.hidden ? PAUSE : LONG_PAUSE);
  if (view) show(view);
  else showGone();
}

refresh();
