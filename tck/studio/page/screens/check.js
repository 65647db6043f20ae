// How good the model is where it is used: its own answers, drawn at random, each marked right or wrong.
import { chooser, dropping, onto } from "../files.js";
import { address, change, post, refresh } from "../server.js";
import { boxOver, loaded, stage } from "../stage.js";
import { button, h, keyed, needsModel, percent, pressing, some } from "../ui.js";

const skipped = [];

export async function check({ model }, { onKey }) {
  if (!model?.classes.length) return needsModel("Then find out here how good it is where you use it.");
  const found = await post("check", { skipped });
  return [h("h1", "Check"), h(".halves", found.question ? await question(found, model, onKey) : drawing(found), figure(found))];
}

function drawing({ files, marked }) {
  const add = onto({ shelf: "kept" });
  const text = files
    ? `${some(files, "file")} from the place of use, which the model has not learned from.`
    : "It needs pictures from the place of use that it has not learned from. Drop some here, or let tck watch keep some.";
  const draw = button("primary", marked ? "Draw more answers" : "Draw a sample", () => change("draw_sample"));
  return dropping(h("section.card", { "aria-label": "Sample" }, h("h2", "A random sample"), h("p.soft", text), h(".row", files > 0 && draw, chooser("Add files", add))), add);
}

async function question({ question: { id, source, time, guess, box, zone }, left }, model, onKey) {
  const scene = stage();
  const src = address(zone ? "zone_picture" : "file_picture", { source, time, ...(zone ? { zone } : { large: true }) });
  scene.show(await loaded(src), model.kind === "find" && boxOver({ box }, "chosen"));
  const keys = new Map([
    keyed("primary", "Y", "Right", () => change("mark", { answer: id, right: true })),
    keyed("", "N", "Wrong", () => change("mark", { answer: id, right: false })),
    keyed("quiet", "S", "Cannot tell", () => skipped.push(id) && refresh()),
  ]);
  onKey(pressing(keys));
  return h("section.card", { "aria-label": "Question" }, scene.element, h("h2.answer", `${guess}?`), h(".row", [...keys.values()], h("span.soft", `${left} left`)));
}

function figure({ marked, names, right, interval, shows }) {
  const claim = ({ share, more }) => h("p.soft", more ? `${some(more, "more name")} with no error would show ${percent(share)}, at 90% confidence.` : `That shows ${percent(share)}, at 90% confidence.`);
  const [low, high] = interval ?? [0, 1];
  return h(
    "section.card", { id: "figure" },
    h("h2", names ? `${percent(right)} of its names are right` : "No name is marked yet"),
    h(".interval", { role: "img", "aria-label": "The interval" }, h(".span", { "--left": low, "--right": high })),
    names > 0 && h("p", `${Math.round(right * names)} of ${names}. The 95% interval is ${percent(low)} to ${percent(high)}.`),
    marked > names && h("p", `${marked - names} of the ${marked} that you marked were only its best guess: it said unknown.`),
    shows.map(claim),
    marked > 0 && h(".row", button("", "Fit the threshold to these marks", () => change("fit_to_marks", {}, "The threshold is fitted."))),
  );
}
