// A fixed camera's states: its zones, the frames that it gathers, naming their looks, and training.
import { cameraAddress, cameraForm } from "../addresses.js";
import { liveView } from "../live.js";
import { askName } from "../names.js";
import { failure, running, warnings } from "../progress.js";
import { address, change, get, latestOnly, post } from "../server.js";
import { button, fill, h, hero, next, picture, some } from "../ui.js";

// What the user has been shown. None of it is the workspace's state.
let offered = [];
const skipped = [];

export async function states(state, { onLeave, onJob, keep }) {
  const { model, job } = state;
  const [{ cameras: [camera] }, first] = await Promise.all([get("cameras"), post("looks", { offered, skipped })]);
  if (first.blocked) return hero("This folder is for naming or finding things", "A folder has one model. To teach states, start the studio on a new folder.");
  if (!camera) return [h("h1", "States"), h("p.soft", "Teach a fixed camera whether a door is open, or which spaces are free."), cameraForm()];
  const isOurs = job.kind === "states";
  const isTraining = isOurs && job.state === "running";
  const gathering = gatheringCard(camera, model);
  const live = liveView(camera, model, gathering.onView);
  const looks = h(".grid.small", { id: "looks" });
  const ending = h(".stack");
  const latest = latestOnly();
  let drawnFrom = null;

  function show(found) {
    offered = found.looks.map(({ source, zone }) => [source, zone]);
    gathering.onFrames(found.frames);
    const basis = JSON.stringify([found.looks, found.named]);
    if (basis === drawnFrom) return;
    drawnFrom = basis;
    const names = [...new Set([...found.named, ...(model?.classes ?? [])])];
    fill(looks, found.looks.map((look) => lookCard(look, names, camera.zone, update)), !found.looks.length && h("p.soft", "No new look so far."));
    const train = button("primary.big", model ? "Train again" : "Train", () => change("start", { kind: "states" }), { disabled: names.length < 2 });
    fill(ending, isTraining || h(".row", train, names.length < 2 && h("span.soft", "First name a look of each state: two or more.")));
  }

  const update = () => latest(() => post("looks", { offered, skipped }), show);
  show(first);
  onLeave(live.stop);
  // A new frame or a name must interrupt neither the picture nor a drawing.
  const basis = (now) => JSON.stringify([now.cameras, now.model?.learned, now.job.state, now.job.started]);
  keep((now) => basis(now) === basis(state) && Boolean(update()));
  return [
    h("h1", "States"),
    h(".halves",
      h("section.card", { "aria-label": "Camera" }, h("h2", `1. Draw the zones of “${camera.name}”`), cameraAddress(camera), live.content),
      gathering.element,
    ),
    h("section.stack",
      h("", h("h2", "3. Name a few looks"), h("p.soft", "Each look is offered once. Name the state that it shows. Skip one that is hidden, or halfway.")),
      looks,
    ),
    isTraining && running(job, onJob, "You can close this page; the work goes on."),
    isOurs && job.state === "failed" && failure(job),
    isOurs && job.state === "done" && warnings(job),
    ending,
    model && next("Each zone's state now shows beside the picture. Let it gather by day and by night, name any new looks, and train again.", "watch", "Put it to work"),
  ];
}

function gatheringCard(camera, model) {
  let isOn = null;
  const count = h("p", { id: "gathered" });
  const fault = h("p.poor");
  const place = h(".row");
  const text = "Show it each state meanwhile: open the door, and shut it. It keeps a frame when a zone changes, ever more seldom, for as long as the studio runs.";
  return {
    element: h("section.card", { "aria-label": "Frames" }, h("h2", "2. Gather frames"), h("p.soft", text), count, fault, place),
    onFrames: (frames) => fill(count, `${some(frames, "frame")} so far.`),
    onView(view) {
      fill(fault, view.fault);
      if (view.gathering === isOn) return;
      isOn = view.gathering;
      fill(place, button(isOn ? "" : "primary", isOn ? "Stop gathering" : "Start gathering", () => post("gather_frames", { on: !isOn }), { disabled: !isOn && !camera.zone.length && !model }));
    },
  };
}

function lookCard({ source, zone, name }, names, zones, update) {
  const src = address("zone_picture", { source, zone, drawn: zones.find((each) => each.name === zone)?.points });
  const give = (given) => change("name_zone", { source, zone, name: given });
  const other = async () => {
    const answer = await askName("What state is it in?", { choices: names, above: picture(src) });
    if (answer) await give(answer.name);
  };
  const skip = () => {
    skipped.push([source, zone]);
    return update();
  };
  const choices = name
    ? [h("b.good.name", name), button("quiet", "Change", other)]
    : [names.map((each) => button("", each, () => give(each))), button("", names.length ? "Another state" : "Name it", other), button("quiet", "Skip", skip)];
  return h(`.card.${name ? "named" : "unnamed"}`, picture(src, `A look of ${zone}`), zones.length > 1 && h("span.soft.name", zone), choices);
}
