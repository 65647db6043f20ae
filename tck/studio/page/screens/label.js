import { NOT_MINE, askName, labelled } from "../names.js";
import { address, change, get, post, refresh } from "../server.js";
import { bar, button, h, hero, keyed, link, needsModel, next, percent, picture, pressing, select, some } from "../ui.js";

const PAGE = 48;
// What the user has chosen to look at. None of it is the workspace's state.
let skipped = [];
let only = null; // the class whose tracks are listed; "" for those with no label
let count = PAGE;

export async function label({ model, classes, footage }, { onKey }) {
  if (!model) return needsModel("Training sorts your footage. Then a few answers here label all of it.");
  if (model.kind === "states") return hero("This is a model of states", "Its looks are named on States.", link("states", "Go to States"));
  const waiting = footage.new > 0 && next(`${some(footage.new, "file")} of footage must be trained on first, and will then be asked about here.`, "train", "Train");
  const [asked, spread] = await Promise.all([post("question", { skipped }), get("tracks", { name: only, count })]);
  if (!spread.count && waiting) return [h("h1", "Label"), waiting];
  if (!spread.count) return hero("There is no footage to label", "Add unlabelled video and train. Its clips then show up here.", link("gather", "Add footage"));
  const naming = { choices: classes.map((thing) => thing.name), other: true, nothing: model.kind === "find" };
  const asking = h("section.card", { "aria-label": "Question" }, asked.question ? question(asked.question, naming, onKey) : noQuestion(asked));
  setTimeout(() => asking.isConnected && get("prepare_to_label").catch(() => {}), 1000);

  const total = spread.frames.reduce((sum, [, frames]) => sum + frames, 0);
  const most = Math.max(...spread.frames.map(([, frames]) => frames));
  const unreached = spread.frames.find(([name]) => !name)?.[1] ?? 0;
  const fewest = spread.frames.toSorted((a, b) => a[1] - b[1]).slice(0, 12);
  const choose = (name) => {
    only = name;
    count = PAGE;
    refresh();
  };
  const more = () => {
    count += PAGE;
    return refresh();
  };
  return [
    h("h1", "Label"),
    waiting,
    asking,
    total > 0 && h("section.card", h("h2", `Labels reach ${percent(1 - unreached / total)} of the footage`), h(".grid", fewest.map(([name, frames]) => bar(name || "No label", some(frames, "frame"), frames / most)))),
    h(".row.apart", h("h2", "Clips, the least sure first"), select("Show", [[null, "All"], ...spread.frames.map(([name]) => [name, name || "No label"])], spread.only, choose)),
    h(".grid.small", spread.tracks.map((track) => trackCard(track, naming))),
    spread.count > spread.tracks.length && button("", "Show more", more),
  ];
}

function noQuestion(asked) {
  if (!asked.skipped) return next("Every clip has your own label.", "train", "Train");
  const again = () => {
    skipped = [];
    return refresh();
  };
  return h(".next", h("p", "You have skipped the rest. Training makes the most of your labels."), h(".row", button("", "Ask again", again), link("train", "Train")));
}

function question(asked, naming, onKey) {
  const { track, key } = asked;
  const skip = () => {
    skipped.push(track);
    return refresh();
  };
  const guesses = (asked.guesses.length ? asked.guesses : naming.choices.slice(0, 9)).map((name, at) => keyed(at ? "" : "primary", `${at + 1}`, name, () => give(track, { name })));
  const others = [
    keyed("", "N", "Another name", () => rename(track, naming)),
    keyed("", "X", NOT_MINE, () => give(track, { name: null })),
    ...(naming.nothing ? [keyed("", "0", "Nothing there", () => give(track, { name: null, nothing: true }))] : []),
    keyed("quiet", "S", "Skip", skip),
  ];
  const keys = new Map([...guesses, ...others]);
  onKey(pressing(keys));
  const guess = asked.guesses.length ? `The model guesses “${asked.guesses[0]}”. ` : "";
  return h(".halves.question", picture(address("held_picture", { key }), "The frame to label"), h(
    ".stack",
    h("h2", "What is this?"),
    h("img.frames", { src: address("held_picture", { track, strip: true }), alt: "Its clip" }),
    h("p.soft", `${guess}Your answer labels all of ${where(asked)}.`),
    [guesses, others].map((row) => h(".row", row.map(([, each]) => each))),
  ));
}

export const where = ({ source, start, end }) => (end > start ? `${source}, ${start.toFixed(1)} to ${end.toFixed(1)} s` : source);
export const give = (track, answer) => change("label", { track, ...answer }, labelled(answer.name));

export async function rename(track, naming) {
  const answer = await askName("What does it show?", { ...naming, above: picture(address("held_picture", { track })) });
  if (answer) await give(track, answer);
}

function trackCard(each, naming) {
  const { track, label: name, given, sureness } = each;
  const origin = given ? "Your label" : name ? `Guessed, ${percent(sureness)} sure` : "Unknown";
  const strip = h(".strip", h("img", { src: address("held_picture", { track, strip: true }), alt: "The clip", loading: "lazy" }));
  return h(".card", { title: where(each) }, strip, h("b.name", name ?? (given ? NOT_MINE : "No label")), h("span.soft", origin), button("", "Change", () => rename(track, naming)));
}
