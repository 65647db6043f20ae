// Learning from what tck watch kept: its questions, and the new model beside the old.
import { askBoxes } from "../boxing.js";
import { chooser, dropping, onto } from "../files.js";
import { NOT_MINE, askName, labelled } from "../names.js";
import { failure, running, warnings } from "../progress.js";
import { address, change, get } from "../server.js";
import { tiles } from "../tiles.js";
import { button, h, needsModel, picture, some } from "../ui.js";

const learn = () => change("start", { kind: "improve" });

export async function improve({ model, classes, job }, { onJob }) {
  if (!model?.classes.length) return needsModel("Then it can get better from what it sees in use.");
  const isOurs = job.kind === "improve";
  if (isOurs && job.state === "running") return [h("h1", "Improve"), running(job, onJob, "A copy is learning. Your model stays as it is until you choose.")];
  const { kept, folder, candidate, outdated } = await get("improvement");
  const names = classes.map((thing) => thing.name);
  return [
    h("h1", "Improve"),
    isOurs && job.state === "failed" && failure(job),
    outdated && h("p.fair", "A new model was waiting here, but yours has changed since. Undo those changes, or learn again."),
    keptCard(kept, folder, candidate),
    candidate && [questions(candidate, names), comparison(candidate), isOurs && warnings(job), differences(candidate.differences)],
  ];
}

function keptCard(kept, folder, candidate) {
  const place = { shelf: "kept" };
  const count = kept.photos + kept.clips;
  const text = count
    ? `${some(count, "file")} that the model has not learned from. Take out any that should teach it nothing.`
    : `Nothing new. The settings file from Watch keeps clips in ${folder}. Or drop here any photos or clips from the place of use.`;
  const card = h(
    "section.card", { "aria-label": "Kept" },
    h("h2", "What was kept"), h("p.soft", text),
    count > 0 && tiles(kept, { shelf: "footage" }),
    h(".row", count > 0 && !candidate && button("primary", "Learn from these", learn), chooser("Add files", onto(place))),
  );
  return dropping(card, onto(place));
}

function questions({ questions: asked, unlearned }, names) {
  if (!asked.length && !unlearned) return null;
  const again = h(".next", h("p", `The new model has not learned from ${some(unlearned, "answer or file", "answers or files")} yet.`), button("primary", "Learn again", learn));
  return h(
    "section.stack", { id: "questions" },
    h("", h("h2", "Its questions"), h("p.soft", "These would teach it most. Answer any that you like.")),
    h(".grid.small", asked.map((each) => (each.objects ? boxQuestion : nameQuestion)(each, names))),
    unlearned > 0 && again,
  );
}

function nameQuestion({ source, time, zone, guess, answer }, names) {
  const src = address(zone ? "zone_picture" : "file_picture", { source, time, zone });
  const give = (name) => change(zone ? "name_zone" : "name_moment", { source, time, zone, name }, labelled(name));
  const other = async () => {
    const given = await askName("What does it show?", { choices: names, other: !zone, above: picture(src) });
    if (given) await give(given.name);
  };
  const choices = answer
    ? [h("span.good.name", `You said: ${answer.names[0] ?? NOT_MINE}`), button("", "Change", other)]
    : [guess && button("", `It is ${guess}`, () => give(guess)), button("", "Another name", other), !zone && button("quiet", NOT_MINE, () => give(null))];
  return h(".card", { title: source }, picture(src), choices);
}

function boxQuestion({ source, time, objects, answer }, names) {
  const check = async () => {
    const things = await askBoxes(address("file_picture", { source, time, large: true }), (answer ?? { objects }).objects, names);
    if (things) await change("box_moment", { source, time, things: things.map(({ label, box }) => [label, box]) }, "Saved.");
  };
  const said = answer ? h("span.good", `You said: ${some(answer.objects.length, "thing")}`) : h("span.soft", `It sees ${some(objects.filter((each) => each.label).length, "thing")}`);
  return h(".card", { title: source }, picture(address("file_picture", { source, time })), said, button("", answer ? "Change" : "Check the boxes", check));
}

function comparison({ after, table, tone, verdict, answers, compared_on: exam }) {
  const rows = table.map(([title, ...sides]) => h("tr", h("th", { scope: "row" }, title), sides.map((side) => h("td", side))));
  return h(
    "section.card", { id: "comparison" },
    h("h2", "Old and new"), h(`p.${tone === "open" ? "fair" : tone}`, verdict),
    h("table", h("tr", h("td"), ["Old", "New"].map((title) => h("th", { scope: "col" }, title))), rows),
    answers.count > 0 && h("p", `Of your ${some(answers.count, "answer")}, the old model had ${answers.before} right, and the new one ${answers.after}.`),
    h("p.soft", `On ${after.count} of your ${exam}.`, tone === "open" && [" That says little: ", h("a", { href: "#review" }, "add test pictures of each thing"), " from the place of use, and learn again."]),
    h(".row",
      button(tone === "good" ? "primary" : "", "Keep the new model", () => change("keep_new", {}, "The new model is in use. Undo brings back the old one.")),
      button(tone === "poor" ? "primary" : "", "Keep the old one", () => change("keep_old", {}, "The old model stays. Undo brings back the choice.")),
    ),
  );
}

const differences = (found) => found.length > 0 && h(
  "section.stack", { id: "differences" },
  h("h2", "Where they answer differently"),
  h(".grid.small", found.map(({ source, time, before, after }) => h(
    ".card", { title: source }, picture(address("file_picture", { source, time })),
    h("span.name.soft", `Old: ${before.join(", ") || "nothing"}`), h("span.name", `New: ${after.join(", ") || "nothing"}`),
  ))),
);
