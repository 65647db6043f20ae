// Teaching by showing: film a thing, see the outline that training will cut, and click where it is wrong.
import { markOver, pointing } from "../boxing.js";
import { film } from "../camera.js";
import { add, chooser, dropping } from "../files.js";
import { askName } from "../names.js";
import { failure, running, warnings } from "../progress.js";
import { address, change, get, refresh } from "../server.js";
import { shelfCard } from "../tiles.js";
import { button, fill, h, hero, next, select } from "../ui.js";

const HOLD_IT = "Hold it up, with room around it, and turn it slowly. Your hand may show.";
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
  const place = () => ({ shelf: "things", name: names.includes(chosen) ? chosen : names[0] }); // the menu may be ahead of the page
  const { name } = place();
  const { frames, stale, to_look_at: toLookAt } = await get("outlines", { name });
  const take = async (entries) => (await add(entries, place())) === true && outline();
  const choose = (value) => {
    chosen = value;
    refresh();
  };
  const showing = h(
    "section.card", { "aria-label": "Show a thing" },
    h(".row", select("Which thing", names.map((each) => [each, each]), name, choose), button("quiet", "Another thing", another)),
    h("p.soft", HOLD_IT),
    h(".row", button("primary", "Film it", () => film(`Show “${place().name}”`, HOLD_IT, place(), outline)), chooser("Add files", take)),
  );
  const isOurs = job.kind === "outline";
  return [
    h("h1", "Show"),
    dropping(showing, take),
    isOurs && job.state === "running"
      ? running(job, onJob, "You can go on filming and clicking.")
      : [isOurs && job.state === "failed" && failure(job), stale && h(".next", h("p", "The outlines are not up to date."), button("primary", "Outline them", outline))],
    toLookAt.length > 0 && h(".next", h("p", "These have outlines that need a look:"), h(".row", toLookAt.map((each) => button("", each, () => choose(each))))),
    frames.length > 0 && [
      h("", h("h2", "Outlines"), h("p.soft", "Each should be the whole thing, alone. If one is not, click the thing, or drag a box around it.")),
      isOurs && job.state === "done" && warnings(job),
      h(".grid.outlines", frames.map(frameCard)),
      next("When every thing is outlined well, train to find them.", "train?find", "Train"),
    ],
    shelfCard("The empty scene", "Optional. The place with nothing in it, from the same camera. It makes cleaner outlines.", "empty", empty),
  ];
}

function frameCard({ source, time, picture, remark, fault, mark, track }) {
  const title = source.split("/").at(-1);
  const over = h(".over-it", markOver(mark));
  const frame = h(".frame", h("img", { src: address("outline_picture", { picture }), alt: `The outline in ${title}`, draggable: false }), over);
  pointing(frame, (at) => fill(over, markOver(at ?? mark)), async (at) => (await change("point_at", { source, time, at })) && outline());
  const takeOut = () => change("take_out", { track, whole_clip: true }, "Taken out. Undo brings it back.");
  return h(
    ".card", frame,
    remark && h(`p.${fault ? "poor" : "fair"}`, remark),
    h(".row.apart", h("span.soft.name", time === null ? title : `${title}, ${time.toFixed(1)} s`), track && button("quiet", time === null ? "Take out" : "Take out the clip", takeOut)),
  );
}
