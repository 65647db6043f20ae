// Lines and zones: drawn over a camera's picture, and asked about when they are made.
import { askUntilSaved, h, select, svg } from "./ui.js";

const MOST_TITLES = 16; // more would hide the picture

// Forward is to the right across a line that is drawn downwards.
function arrow([[x1, y1], [x2, y2]], unit) {
  const degrees = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI - 90;
  return svg("path", { d: "M0 0H5M3 -1.5L5 0L3 1.5", transform: `translate(${(x1 + x2) / 2} ${(y1 + y2) / 2}) rotate(${degrees}) scale(${unit})` });
}

// `zones` are as the server last saw them, each with its state if it has one.
export function overlay([width, height], camera, zones, drawing) {
  const unit = width / 100;
  const title = ({ name, points: [[x, y]] }, state) => svg("text", { x: x + unit, y: y + 3 * unit, "font-size": 2.5 * unit }, state ? `${name}: ${state}` : name);
  const zone = ({ last, ...each }) => {
    const polygon = svg("polygon", { points: each.points.join(" ") });
    if (last?.colour) polygon.style.stroke = last.colour;
    return [polygon, zones.length <= MOST_TITLES && title(each, last && "label" in last && (last.label ?? "unknown"))];
  };
  return svg(
    "svg", { class: "shapes", viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none" },
    zones.map(zone),
    camera.line.map((line) => [svg("polyline", { points: line.points.join(" ") }), arrow(line.points, unit), title(line)]),
    drawing && [svg("polyline", { points: drawing.points.join(" ") }), drawing.points.map(([cx, cy]) => svg("circle", { cx, cy, r: unit / 2 }))],
  );
}

// Asks for the name, and for what a zone is expected to hold, and passes them to `save`. One that is `old` keeps its name.
export function askShape(kind, camera, model, save, old = null) {
  let number = 1;
  while (camera[kind].some(({ name }) => name === `${kind} ${number}`)) number++;
  const name = h("input", { type: "text", value: old?.name ?? `${kind} ${number}`, readOnly: Boolean(old), required: true, maxLength: 64, "aria-label": "Name" });
  const classes = model?.classes ?? [];
  const counts = new Map(Object.entries(old?.expect ?? {}).filter(([thing]) => classes.includes(thing)));
  const counter = (thing) => h("label.row.apart", h("span.name", thing), h("input", {
    type: "number", min: 0, value: counts.get(thing) ?? 0, "aria-label": thing, oninput: ({ target }) => counts.set(thing, target.valueAsNumber),
  }));
  const only = (thing) => {
    counts.clear();
    if (thing !== null) counts.set(thing, 1);
  };
  const expecting = model?.kind === "find"
    ? [h("p.soft", "Optional: how many of each make it complete?"), classes.map(counter)]
    : model && select("Expected", [[null, "Expect nothing in particular"], ...classes.map((thing) => [thing, `Expect ${thing}`])], [...counts.keys()][0] ?? null, only);
  return askUntilSaved(`${old ? "Edit" : "Name"} the ${kind}`, [name, kind === "zone" && expecting], () => {
    const expected = [...counts].filter(([, count]) => count > 0);
    return save({ name: name.value.trim(), ...(expected.length && { expect: Object.fromEntries(expected) }) });
  });
}
