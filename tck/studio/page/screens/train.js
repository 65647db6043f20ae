import { curves, failure, running, warnings } from "../progress.js";
import { change, get, refresh } from "../server.js";
import { button, h, hero, link, next, percent, some } from "../ui.js";
import { untrained } from "./gather.js";

const KINDS = {
  name: ["Name one thing", "One answer for a picture that one thing fills. About a minute."],
  find: ["Find several things", "Boxes and counts in a scene. Show each thing alone, with room around it. Up to a quarter of an hour."],
};
let chosen = { kind: null, beside: null }; // the user's choice holds only beside the model that stood when it was made

export async function train(state, { onJob }) {
  const { classes, footage, model, job } = state;
  if (state.teaches_states) return hero("This is a model of states", "It is taught and trained on States.", link("states", "Go to States"));
  if (!model && !footage.tiles.length && !classes.some((thing) => thing.tiles.length)) {
    return hero("There is nothing to train on yet", "Name two or more things, and film each.", link("gather", "Go to Gather"));
  }
  const isOurs = job.kind in KINDS;
  if (isOurs && job.state === "running") {
    return [h("h1", "Training"), running(job, onJob, `You can close this page; the work goes on.${model ? " The last model keeps answering." : ""}`)];
  }
  const choose = (kind) => (chosen = { kind, beside: model?.kind });
  if (location.hash.endsWith("?find")) {
    choose("find");
    history.replaceState(null, "", "#train");
  }
  const kind = (chosen.beside === model?.kind && chosen.kind) || (state.has_boxes ? "find" : model?.kind ?? "name");
  const choice = ([value, [title, text]]) => h(
    `label.card.${value === kind ? "chosen" : ""}`,
    h(".row", h("input", { type: "radio", name: "kind", id: `kind-${value}`, checked: value === kind, onchange: () => choose(value) && refresh() }), h("h2", title)),
    h("p.soft", text),
  );
  const standing = model && (await get("training"));
  const waiting = untrained(state);
  return [
    h("h1", "Train"),
    isOurs && job.state === "failed" && failure(job),
    isOurs && job.state === "cancelled" && h("p.fair", `The last training was cancelled.${model ? " This is the model that stands:" : ""}`),
    model && [summary(model, standing), isOurs && standing.lineage.includes(job.made) && warnings(job), curves(standing.curves)],
    h(".grid", Object.entries(KINDS).map(choice)),
    model && kind !== model.kind && h("p.fair", "Changing the kind starts again from your photos and clips. Undo brings the old model back."),
    kind === "find" && h("p.soft", "It learns each thing from its outline. ", h("a", { href: "#show" }, "Check the outlines on Show"), " first."),
    h(".row", button("primary.big", model ? "Train again" : "Train", () => change("start", { kind })), model && waiting > 0 && h("span.fair", `${some(waiting, "file")} not trained on yet.`)),
  ];
}

function summary(model, { frames, labelled_frames: labelledFrames }) {
  if (!model.classes.length) return next("The model has sorted the footage, and needs names for it.", "label", "Label it");
  const things = some(model.classes.length, "thing");
  if (model.kind === "find") return next(`The model has learned to find ${things}. Review says how well.`, "try", "Try it");
  const reach = frames > 0 && `Labels reach ${percent(labelledFrames / frames)} of the footage.`;
  return next([`The model knows ${things}.`, reach, "Test photos on Review say how well."].filter(Boolean).join(" "), "try", "Try it");
}
