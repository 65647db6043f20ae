// The model's answers in words, and what a threshold costs.
import { boxOver, stage, sureness } from "./stage.js";
import { bar, button, h, percent } from "./ui.js";

// Shows which box is being corrected. Where several lie under the click, `choice.box` may become another.
export function boxChooser(image, boxes, choice) {
  const scene = stage();
  let at = 0;
  const draw = () => {
    choice.box = boxes[at].box;
    scene.show(image, [boxOver(boxes[at], "chosen")]);
  };
  const another = () => {
    at = (at + 1) % boxes.length;
    draw();
  };
  draw();
  return [scene.element, boxes.length > 1 && h(".row", h("p.soft", `${boxes.length} boxes lie there.`), button("", "The other box", another))];
}

export function headline({ objects, label }) {
  if (!objects) return label ?? "Unknown";
  const known = objects.filter((thing) => thing.label !== null).length;
  if (!objects[0]?.zone) return `${known} found`;
  return objects.length === 1 ? headline(objects[0]) : `${known} of ${objects.length} zones named`;
}

// The confidence is the one measure that is shown, since it is the one that the threshold goes by.
export function named(found) {
  const [best, ...others] = found.ranking.map(([name]) => `“${name}”`);
  return [
    h(`h2.answer.${found.label === null ? "soft" : ""}`, headline(found)),
    bar(found.label === null ? `Nearest is ${best}` : found.label, sureness(found.confidence), found.confidence),
    others.length > 0 && h("p.soft", `Next nearest: ${others.join(", then ")}.`),
  ];
}

export function counted(objects) {
  const groups = Map.groupBy(objects, (thing) => thing.label);
  return [h("h2.answer", headline({ objects })), [...groups].map(([name, things]) => bar(name ?? "Unknown", `${things.length}`, things.length / objects.length))];
}

export function costOf(threshold, trials) {
  const rule = `Below ${percent(threshold)} sure.`;
  if (!trials.length) return `${rule} Higher means fewer wrong answers, and more “unknown”.`;
  const accepted = trials.filter(([confidence]) => confidence >= threshold);
  return `${rule} Of ${trials.length} test pictures, ${trials.length - accepted.length} then come out unknown and ${accepted.filter(([, right]) => !right).length} wrong.`;
}
