// Lines and zones: drawn over a camera's picture, and asked about when they are made.
import { ask, button, h, select, svg } from "./ui.js";

// Forward is to the right across a line that is drawn downwards.
function arrow([[x1, y1], [x2, y2]], unit) {
  const degrees = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI - 90;
  return svg("path", { d: "M0 0H5M3 -1.5L5 0L3 1.5", transform: `translate(${(x1 + x2) / 2} ${(y1 + y2) / 2}) rotate(${degrees}) scale(${unit})` });
}

export function overlay([width, height], camera, drawing) {
  const unit = width / 100;
  const title = ({ name, points: [[x, y]] }) => svg("text", { x: x + unit, y: y + 3 * unit, "font-size": 2.5 * unit }, name);
  return svg(
    "svg", { class: "shapes", viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none" },
    camera.zone.map((zone) => [svg("polygon", { points: zone.points.join(" ") }), title(zone)]),
    camera.line.map((line) => [svg("polyline", { points: line.points.join(" ") }), arrow(line.points, unit), title(line)]),
    drawing && [svg("polyline", { points: drawing.points.join(" ") }), drawing.points.map(([cx, cy]) => svg("circle", { cx, cy, r: unit / 2 }))],
  );
}

// Gives the name, and for a zone what is expected in it, if anything is.
export function askShape(kind, camera, model) {
  let number = 1;
  while (camera[kind].some(({ name }) => name === `${kind} ${number}`)) number++;
  const name = h("input", { type: "text", value: `${kind} ${number}`, required: true, maxLength: 64, "aria-label": "Name" });
  const counts = new Map();
  const counter = (thing) => h("label.row.apart", h("span.name", thing), h("input", {
    type: "number", min: 0, value: 0, "aria-label": thing, oninput: ({ target }) => counts.set(thing, target.valueAsNumber),
  }));
  const only = (thing) => {
    counts.clear();
    if (thing !== null) counts.set(thing, 1);
  };
  const expecting = model.kind === "find"
    ? [h("p.soft", "Optional: how many of each make it complete?"), model.classes.map(counter)]
    : select("Expected", [[null, "Expect nothing in particular"], ...model.classes.map((thing) => [thing, `Expect ${thing}`])], null, only);
  return ask(`Name the ${kind}`, (give) => {
    const onclick = (event) => {
      event.preventDefault();
      const expected = [...counts].filter(([, count]) => count > 0);
      if (name.form.reportValidity()) give({ name: name.value.trim(), ...(expected.length && { expect: Object.fromEntries(expected) }) });
    };
    return [name, kind === "zone" && expecting, h(".row", h("button.primary", { onclick }, "OK"), button("", "Cancel", () => give(null)))];
  });
}
