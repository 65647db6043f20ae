import { film } from "../camera.js";
import { chooser, dropping, onto } from "../files.js";
import { NOT_MINE, askName, meant } from "../names.js";
import { change } from "../server.js";
import { counted, shelfCard, tiles } from "../tiles.js";
import { button, complain, h, hero, next, some } from "../ui.js";

const ENOUGH_PHOTOS = 5;
const HOW_TO_FILM = "Fill the middle of the picture with it. Show it in every way that the camera will see it: from each side if it can turn, and in each light.";

export function gather(state) {
  const { classes, footage, other, model } = state;
  const names = classes.map((thing) => thing.name);
  const naming = namingForm(names);
  const byFolder = onto({ shelf: "things" });
  const folders = chooser("Add folders", byFolder, { folders: true });
  const shelves = h(
    ".grid.pair",
    shelfCard("Unlabelled footage", "Optional. Any video or photos of your things, with no names. Training works out which is which.", "footage", footage),
    shelfCard(NOT_MINE, "Optional. Things that look like yours and are not. They will come out as unknown.", "other", other, names),
  );
  if (!classes.length && !footage.tiles.length && !model) {
    const steps = h("ol", ["Name two or more things", "Film each for a few seconds", "Train, try and export"].map((step) => h("li", step)));
    const start = hero(
      "What should it recognise?", "Teach a model your own things. Everything stays on this machine.",
      steps, naming, h("p.soft", "Have photos already? Drop in a folder for each thing, or a whole data set."), h(".row", folders),
    );
    return [dropping(start, byFolder), brokenFiles(state.broken), next("A fixed camera? Teach it whether a door is open, or which spaces are free.", "states", "Teach states"), shelves];
  }
  return [
    h("h1", "Gather"),
    brokenFiles(state.broken),
    nextStep(state),
    dropping(h("section.card", { "aria-label": "Add things" }, h(".row", h(".grow", naming), folders), h("p.soft", "Or drop here a folder for each thing, a zip, or a data set with its labels.")), byFolder),
    h(".grid", classes.map((thing) => classCard(thing, state, names))),
    shelves,
  ];
}

const brokenFiles = (broken) => broken.length > 0 && h("section.cautions", { "aria-label": "Broken files" }, broken.map(({ track, fault }) => h(
  ".row.apart", h("p.grow", fault), button("", "Take it out", () => change("take_out", { track }, "Taken out.")),
)));

function namingForm(names) {
  const placeholder = names.length ? "Name another thing" : "Name the first thing";
  const field = h("input.grow", { type: "text", id: "new-name", required: true, maxLength: 60, "aria-label": "Name of a thing", placeholder });
  const onsubmit = (event) => {
    event.preventDefault();
    const typed = field.value;
    field.value = "";
    meant(typed).then((answer) => answer && (answer.name === typed.trim() || !names.includes(answer.name)) && change("new_class", answer), complain);
  };
  return h("form.row", { onsubmit }, field, h("button.primary", "Add"));
}

export const untrained = ({ classes, footage, other }) => [...classes, footage, other].reduce((sum, card) => sum + card.new, 0);

function nextStep(state) {
  const { classes, model } = state;
  if (state.teaches_states) return next("These are a fixed camera's states.", "states", "Go to States");
  const bare = classes.find((thing) => !thing.tiles.length);
  if (bare) return next(`Next: film “${bare.name}”, or drop photos on it.`);
  if (classes.length === 1 && model?.kind !== "find") return next("Next: name a second thing, if only “nothing there”. To find things, one is enough.");
  if (!model || untrained(state)) return next("That is enough to train on.", "train", "Train");
  return next("The model has seen all of this.", "try", "Try it");
}

function lacks({ photos, clips, frames, new: fresh }, { model, footage }) {
  if (!photos && !clips) return ["poor", "Needs a clip or photos."];
  if (model && fresh) return ["fair", `${some(fresh, "file")} not trained on yet.`];
  if (clips || frames || model?.kind === "states" || photos >= ENOUGH_PHOTOS) return ["good", "Ready."];
  return ["fair", footage.new ? "Ready, if the footage shows it." : "Seen from few sides. Film it turning."];
}

function classCard(thing, state, names) {
  const { name } = thing;
  const place = { shelf: "things", name };
  const others = names.filter((other) => other !== name);
  const [tone, advice] = lacks(thing, state);
  const rename = async () => {
    const note = others.length > 0 && "Choosing another thing merges the two.";
    const chosen = (await askName(`Rename “${name}”`, { value: name, choices: others, note }))?.name;
    if (chosen && chosen !== name) await change("rename", { old: name, new: chosen }, others.includes(chosen) ? `Merged into “${chosen}”.` : "Renamed.");
  };
  const remove = () => change("remove", { name }, `Removed “${name}”, and any footage that had its label. Undo brings it back.`);
  const isBare = !thing.tiles.length;
  const card = h(
    "section.card", { "aria-label": name },
    h(".row", h("h2.grow", name), button("quiet", "Rename", rename), button("quiet", "Remove", remove)),
    isBare ? h(".drop", "Drop photos or clips here") : tiles(thing, place, others),
    h("p", !isBare && h("span.soft", `${counted(thing)} `), h(`span.${tone}`, advice)),
    h(".row", button(isBare ? "primary" : "", "Film", () => film(`Film “${name}”`, HOW_TO_FILM, place)), chooser("Add files", onto(place))),
  );
  return dropping(card, onto(place));
}
