import { film } from "../camera.js";
import { chooser, dropping, onto } from "../files.js";
import { address, change, get, post, refresh } from "../server.js";
import { counted, tiles } from "../tiles.js";
import { bar, button, fill, h, link, needsModel, picture, select, some } from "../ui.js";
import { give, rename, where } from "./label.js";

const toSection = (id, label) => () => button("", label, () => document.getElementById(id)?.scrollIntoView({ behavior: "smooth" }));
// What mends each of the report's findings: by the command that the report names, or else by the finding.
const MENDS = {
  suggest: () => link("label", "Label", ""),
  add: () => link("gather", "Add photos", ""),
  retrain: () => link("gather", "Add pictures", ""),
  calibrate: () => button("", "Set it now", () => change("calibrate", {}, "The threshold is set.")),
  report: toSection("tests", "Add test photos"),
  export: () => link("export", "Export"),
  "Move the threshold": () => link("try", "Move it on Try", ""),
  "Correct a few pictures": () => link("improve", "Improve", ""),
  "Show it what is not a thing": () => link("show", "Add the empty scene", ""),
  "Show it what is not yours": () => link("gather", "Add other things", ""),
  "Match the scene": () => link("gather", "Add pictures", ""),
  "Label its rare looks": () => link("states", "Name more looks", ""),
  "Correct clips": toSection("mislabelled", "See the clips"),
  "Check labels": toSection("doubts", "See them"),
};
let chosen = null; // the class that loose test photos are added to

export async function review({ model, classes }) {
  if (!model) return needsModel("Then this page says what to mend.");
  const found = await get("review");
  const naming = { choices: classes.map((thing) => thing.name), other: true, nothing: model.kind === "find" };
  const section = (id, title, cards) => cards.length > 0 && h("section.stack", { id }, h("h2", title), h(".grid.small", cards));
  return [
    h(`h1.${found.tone}`, found.verdict),
    found.cautions.length > 0 && h("section.cautions", { "aria-label": "Warnings" }, found.cautions.map((text) => h("p", text))),
    [...Map.groupBy(found.advice, (each) => each.action).values()].map(step),
    found.figures.length > 0 && h("section.card", { id: "figures" }, h("h2", "Each thing, the worst first"), h(".stack.tight", found.figures.map(figure))),
    section("mislabelled", "Clips that got the wrong label", found.mislabelled.map((each) => suspect(each, naming))),
    section("doubts", "Labels that look wrong", [...found.doubts.map((each) => suspect(each, naming)), ...found.doubted_tests.map(doubtedTest)]),
    section("mistakes", "Mistakes on the test pictures", found.mistakes.map(mistake)),
    found.scenes.length > 0 && sceneMistakes(found),
    testCard(naming.choices, found.tests, model.kind),
    fullReport(),
  ];
}

// One card for all the reasons to do one thing.
function step(advice) {
  const [{ action, command }] = advice;
  const told = ({ reason, names }) => [h("p.soft", reason), h(".row", names.slice(0, 20).map((name) => h("span.chip", name)))];
  return h("section.card", h(".row.apart", h("h2", action), (MENDS[action] ?? MENDS[command.split(" ")[0]])?.()), h(".stack.tight", advice.map(told)));
}

const figure = ({ name, right, words }) => bar(name, `${words} right`, right);

const suspect = (each, naming) => h(
  ".card", { title: where(each) },
  picture(address("held_picture", { track: each.track })), h("span.name", "Labelled ", h("b", each.label)),
  button("", `It is ${each.rather}`, () => give(each.track, { name: each.rather })),
  button("", "It is right", () => change("confirm", { track: each.track }, "It will not be doubted again.")),
  button("", "Another name", () => rename(each.track, naming)),
  button("quiet", "Take it out", () => change("take_out", { track: each.track }, "Taken out.")),
);

const doubtedTest = ({ source, time, track, label, rather }) => h(
  ".card", { title: source },
  picture(address("file_picture", { source, time })), h("span.name", "A test labelled ", h("b", label)),
  track ? button("", `It is ${rather}`, () => give(track, { name: rather })) : h("span.soft", `It looks like ${rather}.`),
);

const mistake = ({ source, time, label, answer, missed }) => h(
  ".card", { title: source },
  picture(address("file_picture", { source, time })),
  h("span.name", h("b", label), ` taken for ${answer}`),
  time !== null && h("span.soft", `At ${time.toFixed(1)} s; ${some(missed, "frame")} missed in this clip`),
);

const sceneMistakes = ({ scenes, colours }) => h(
  "section.stack", { id: "mistakes" },
  h("h2", "Mistakes in the test scenes"),
  h(".row", Object.entries(colours).map(([kind, colour]) => h("span.chip.key", { "--colour": colour }, kind))),
  h(".grid", scenes.map((src) => h("img.frames", { src, alt: "A scene, with what was found and missed" }))),
);

function testCard(names, tests, kind) {
  const place = () => ({ shelf: "test", name: names.includes(chosen) ? chosen : names[0] }); // the menu may be ahead of the page
  const { name } = place();
  const choose = (value) => {
    chosen = value;
    refresh();
  };
  const byFolder = onto({ shelf: "test" });
  const hasOwnLabels = (entries) => entries.some(({ path }) => /\/|\.(zip|csv|xlsx)$/i.test(path));
  const take = (entries) => (hasOwnLabels(entries) ? byFolder : onto(place()))(entries);
  const group = (test) => h(
    "section.stack.tight", { "aria-label": `Tests of ${test.name}` },
    h("p", h("b", test.name), " ", h("span.soft", counted(test))),
    tiles(test, { shelf: "test", name: test.name }, names.filter((other) => other !== test.name)),
    !names.includes(test.name) && h(".row", h("span.fair", "The model has no such thing."), names.length > 0 && button("", `They are “${name}”`, () => change("rename_tests", { old: test.name, new: name }, "Moved."))),
  );
  const scenes = kind === "find" ? " To measure finding, drop scenes with their boxes." : "";
  const card = h(
    "section.card", { id: "tests", "aria-label": "Test pictures" },
    h("h2", "Test pictures"),
    h("p.soft", `New photos, best from another day. They are never trained on. Choose the thing, or drop in a folder for each.${scenes} Click a picture to move it.`),
    h(".row",
      names.length > 0 && [select("Which thing", names.map((each) => [each, each]), name, choose), button("", "Camera", () => film(`Test “${place().name}”`, "Show it as it will be seen in use.", place())), chooser("Add files", take)],
      chooser("Add folders", byFolder, { folders: true }),
    ),
    h(".grid", tests.map(group)),
  );
  return dropping(card, take);
}

function fullReport() {
  const place = h("span");
  const write = async () => {
    fill(place, "Writing…");
    await post("export", { kind: "report" }).finally(() => fill(place));
    fill(place, h("a.button.primary", { href: address("download", { kind: "report" }), target: "_blank" }, "Open the report"));
  };
  return h(".row", button("", "Write the full report", write), place);
}
