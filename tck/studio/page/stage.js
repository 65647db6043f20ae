// A picture with boxes over it. Every place is in shares of the picture.
import { fill, h, percent } from "./ui.js";

const NO_ROOM_ABOVE = 0.08; // of the picture; a box that starts higher has its name inside
const area = ({ box: [left, top, right, bottom] }) => (right - left) * (bottom - top);

export function boxOver({ label, box: [left, top, right, bottom] }, spec = "") {
  const place = { "--left": left, "--top": top, "--right": right, "--bottom": bottom };
  return h(`.box.${label === null ? "unknown" : ""}.${top < NO_ROOM_ABOVE ? "high" : ""}.${spec}`, place, label !== undefined && h("span", label ?? "unknown"));
}

export function placeOf(event, element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [(event.clientX - left) / width, (event.clientY - top) / height].map((share) => Math.min(Math.max(share, 0), 1));
}

// Those that hold the point, the smallest first.
export const boxesAt = (things, [x, y]) =>
  things.filter(({ box: [left, top, right, bottom] }) => left <= x && x <= right && top <= y && y <= bottom).toSorted((a, b) => area(a) - area(b));

export function stage(invitation = "") {
  const canvas = h("canvas");
  const over = h(".over-it");
  const frame = h(".frame", { hidden: true }, canvas, over);
  const text = h("p", invitation);
  return {
    frame,
    element: h(".view", frame, text),
    // With no image, it shows `words` in its place.
    show(image, drawings = [], words = invitation) {
      frame.hidden = !image;
      text.hidden = Boolean(image);
      text.textContent = words;
      if (!image) return;
      Object.assign(canvas, { width: image.width, height: image.height });
      frame.style.setProperty("--shape", image.width / image.height);
      canvas.getContext("2d").drawImage(image, 0, 0);
      fill(over, drawings);
    },
  };
}

export async function loaded(src) {
  const image = h("img", { src });
  await new Promise((resolve, reject) => Object.assign(image, { onload: resolve, onerror: () => reject(new Error("The picture could not be shown.")) }));
  return image;
}

export const sureness = (confidence) => `${percent(confidence)} sure`;
