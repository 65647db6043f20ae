// The pictures of a class or a shelf, each of which can be moved or taken out.
import { film } from "./camera.js";
import { chooser, dropping, onto } from "./files.js";
import { askName, labelled } from "./names.js";
import { address, change, get } from "./server.js";
import { button, dialog, fill, h, picture, some } from "./ui.js";

export const counted = ({ photos, clips }) => `${some(photos, "photo")}, ${some(clips, "clip")}.`;
export const sourceOf = ({ source, time, track }) => (source ? address("file_picture", { source, time }) : address("held_picture", { track }));

function tile(each, { shelf }, classes, changed) {
  const { track, title, clip, boxed, whole_clip: wholeClip } = each;
  const takeOut = async () => (await change("take_out", { track, whole_clip: wholeClip, as_footage: shelf === "footage" }, "Taken out.")) && changed();
  const move = async () => {
    const answer = await askName(`What does ${title} show?`, { choices: classes, other: true, above: picture(sourceOf(each)) });
    if (answer && (await change("label", { track, whole_clip: wholeClip, name: answer.name }, labelled(answer.name)))) await changed();
  };
  return h(
    `.tile.${clip ? "clip" : ""}`, { title },
    classes && !boxed ? button("whole", picture(sourceOf(each)), move, { "aria-label": `Move ${title}` }) : picture(sourceOf(each), title),
    button("corner", "×", takeOut, { "aria-label": "Take out" }),
  );
}

// With `classes`, a click on a picture moves it to another.
export function tiles(card, place, classes) {
  const showAll = async () => {
    const grid = h(".tiles");
    const load = async () => fill(grid, (await get("all_tiles", place)).tiles.map((each) => tile(each, place, classes, load)));
    await load();
    dialog(place.name ?? "All of them", grid, h("button", "Close"));
  };
  const more = card.photos + card.clips - card.tiles.length;
  return h(".tiles", card.tiles.map((each) => tile(each, place, classes, () => {})), more > 0 && button("more", `+${more}`, showAll, { "aria-label": "See all" }));
}

export function shelfCard(title, text, shelf, card, classes) {
  const place = { shelf };
  const section = h(
    "section.card", { "aria-label": title },
    h("h2", title), h("p.soft", text),
    card.tiles.length > 0 && [tiles(card, place, classes), h("p.soft", counted(card))],
    h(".row", button("", "Film", () => film(title, text, place)), chooser("Add files", onto(place))),
  );
  return dropping(section, onto(place));
}
