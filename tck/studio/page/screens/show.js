// Teaching by showing: film a thing, see the outline that training will cut, and click where it is wrong.
import { film } from "../camera.js";
import { add, chooser, dropping } from "../files.js";
import { askName } from "../names.js";
import { failure, running, warnings } from "../progress.js";
import { address, change, get, refresh } from "../server.js";
import { boxOver, placeOf } from "../stage.js";
import { shelfCard } from "../tiles.js";
import { button, fill, h, hero, next, select } from "../ui.js";

const HOLD_IT = "Hold it up, with room around it, and turn it slowly. Your hand may show.";
const LEAST_DRAG = 0.04; // of the picture; a shorter one is a click
let chosen = null;

const outline = () => change("start", { kind: "outline" });

export async function show({ classes, empty, job }, { onJob }) {
  const names = classes.map((thing) => thing.name);
  const another = async () => {
    const answer = await askName("What will you show?");
    if (!answer) return;
    chosen = answer.name;
    await (names.includes(chosen) ? refresh() : change("new_class", answer));
  };
  if (!names.length) {
    return hero("Teach by showing", "Hold a thing up to the camera. The studio outlines it, to find it later in any scene.", button("primary", "Name a thing", another));
  }
  const name = names.includes(chosen) ? chosen : names[0];
  const place = { shelf: "things", name };
  const { frames, stale } = await get("outlines", { name });
  const take = async (entries) => (await add(entries, place)) === true && outline();
  const choose = (value) => {
    chosen = value;
    refresh();
  };
  const showing = h(
    "section.card", { "aria-label": "Show a thing" },
    h(".row", select("Which thing", names.map((each) => [each, each]), name, choose), button("quiet", "Another thing", another)),
    h("p.soft", HOLD_IT),
    h(".row", button("primary", "Film it", () => film(`Show “${name}”`, HOLD_IT, place, outline)), chooser("Add files", take)),
  );
  const isOurs = job.kind === "outline";
  return [
    h("h1", "Show"),
    dropping(showing, take),
    isOurs && job.state === "running"
      ? running(job, onJob, "You can go on filming and clicking.")
      : [isOurs && job.state === "failed" && failure(job), stale && h(".next", h("p", "The outlines are not up to date."), button("primary", "Outline them", outline))],
    frames.length > 0 && [
      h("", h("h2", "Outlines"), h("p.soft", "Each should be the whole thing, alone. If one is not, click the thing, or drag a box around it.")),
      isOurs && job.state === "done" && warnings(job),
      h(".grid.outlines", frames.map(frameCard)),
      next("When every thing is outlined well, train to find them.", "train?find", "Train"),
    ],
    shelfCard("The empty scene", "Optional. The place with nothing in it, from the same camera. It makes cleaner outlines.", "empty", empty),
  ];
}

const markOver = (at) => (at.length === 4 ? boxOver({ box: at }, "chosen") : h(".point", { "--left": at[0], "--top": at[1] }));

function frameCard({ source, time, picture, remark, fault, mark, track }) {
  const title = source.split("/").at(-1);
  const over = h(".over-it", mark && markOver(mark));
  const frame = h(".frame.pointable", h("img", { src: address("outline_picture", { picture }), alt: `The outline in ${title}`, draggable: false }), over);
  let start = null;
  const markAt = (event) => {
    const end = placeOf(event, frame);
    const sides = [0, 1].map((axis) => [start[axis], end[axis]].toSorted((a, b) => a - b));
    return sides.some(([low, high]) => high - low < LEAST_DRAG) ? end : [sides[0][0], sides[1][0], sides[0][1], sides[1][1]];
  };
  frame.onpointerdown = (event) => {
    start = event.button === 0 ? placeOf(event, frame) : null;
    frame.setPointerCapture(event.pointerId);
  };
  frame.onpointermove = (event) => start && fill(over, markOver(markAt(event)));
  frame.onpointercancel = () => {
    start = null;
    fill(over, mark && markOver(mark));
  };
  frame.onpointerup = async (event) => {
    if (!start) return;
    const at = markAt(event);
    start = null;
    if (await change("point_at", { source, time, at })) await outline();
  };
  const takeOut = () => change("take_out", { track, whole_clip: true }, "Taken out. Undo brings it back.");
  return h(
    ".card", frame,
    remark && h(`p.${fault ? "poor" : "fair"}`, remark),
    h(".row.apart", h("span.soft.name", time === null ? title : `${title}, ${time.toFixed(1)} s`), track && button("quiet", time === null ? "Take out" : "Take out the clip", takeOut)),
  );
}
