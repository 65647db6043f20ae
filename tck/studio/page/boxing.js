// Pointing and boxing with the mouse or a finger, and a dialog for correcting all the boxes of one picture.
import { askName } from "./names.js";
import { get } from "./server.js";
import { boxOver, boxesAt, loaded, placeOf, stage } from "./stage.js";
import { ask, button, complain, h } from "./ui.js";

const LEAST_DRAG = 0.03; // of the picture; a shorter one is a click

// Calls `moving` and at last `done` with a point or a box; `moving` gets null if the gesture was a scroll.
export function pointing(frame, moving, done) {
  let start = null;
  const placeAt = (event) => {
    const end = placeOf(event, frame);
    const [across, down] = [0, 1].map((axis) => [start[axis], end[axis]].toSorted((a, b) => a - b));
    return [across, down].some(([low, high]) => high - low < LEAST_DRAG) ? end : [across[0], down[0], across[1], down[1]];
  };
  frame.classList.add("pointable");
  frame.onpointerdown = (event) => {
    start = event.button === 0 ? placeOf(event, frame) : null;
    frame.setPointerCapture(event.pointerId);
  };
  frame.onpointermove = (event) => start && moving(placeAt(event));
  frame.onpointercancel = () => {
    start = null;
    moving(null);
  };
  frame.onpointerup = (event) => {
    if (!start) return;
    const place = placeAt(event);
    start = null;
    done(place).catch(complain);
  };
}

export const markOver = (at) => at && (at.length === 4 ? boxOver({ box: at }, "chosen") : h(".point", { "--left": at[0], "--top": at[1] }));

// Gives the things as the user left them, or null. One whose label is null is not one of the user's.
export async function askBoxes(src, things, choices) {
  const image = await loaded(src);
  const scene = stage();
  const draw = (box) => scene.show(image, [things.map((thing) => boxOver(thing)), box?.length === 4 && markOver(box)]);
  pointing(scene.frame, draw, async (place) => {
    const [old] = place.length === 2 ? boxesAt(things, place) : [];
    const box = old?.box ?? place;
    if (box.length !== 4) return;
    const close = stage();
    close.show(image, markOver(box));
    const given = await askName("What is in this box?", { choices, above: close.element, other: true, nothing: true });
    if (given) things = [...things.filter((thing) => thing !== old), ...(given.nothing ? [] : [{ label: given.name, box }])];
    draw();
  });
  // Another tab may have removed a class meanwhile.
  const confirm = (give) => async () => {
    for (const name of choices.filter((each) => things.some(({ label }) => label === each))) await get("check_class", { name });
    give(things);
  };
  draw();
  return ask("Are these boxes right?", (give) => [
    h(".large", scene.element),
    h("p.soft", "Click a box that is wrong. Drag a box around any of your things that has none."),
    h(".row", button("primary", "They are right now", confirm(give)), button("", "Cancel", () => give(null))),
  ]);
}
