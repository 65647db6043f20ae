import { boxChooser, costOf, counted, headline, named } from "../answers.js";
import { markOver, pointing } from "../boxing.js";
import { openCamera } from "../camera.js";
import { carry, chooser, dropping } from "../files.js";
import { askName } from "../names.js";
import { address, change, get, latestOnly, post } from "../server.js";
import { cameraSource, clipSource, photoSource } from "../sources.js";
import { boxOver, boxesAt, stage } from "../stage.js";
import { button, fill, h, hero, link, needsModel, next, notice, picture } from "../ui.js";

const MOST_FILES = 100; // that are answered for at once
const HOW_TO_CORRECT = { find: "Click the box that is wrong, or drag one round a thing that it missed.", states: "Click the zone that is wrong." };

export function tryIt(state, { onLeave, onKey, keep }) {
  if (!state.model) return needsModel("Then show it things here, live.");
  if (!state.model.classes.length) return hero("The model has no names yet", "Label a few clips first.", link("label", "Go to Label"));
  const { kind } = state.model;
  let draft = null; // a threshold that is being tried, in place of the model's own
  let source = null;
  let shown = null; // the image on the stage, and its answer
  let files = []; // that were dropped
  const drawn = []; // boxes round things that it missed, each with its image
  const scene = stage("Start the camera, or drop photos or a clip here.");
  const answer = h(".stack", { id: "answer" });
  const controls = h("");
  const strip = h(".grid.tried");
  const cost = h("p.soft");
  const slider = h("input", { type: "range", min: 0, max: 1, step: 0.01, "aria-label": "Threshold" });
  const opening = latestOnly();
  const captioning = latestOnly();
  const costing = latestOnly();

  const view = {
    threshold: () => draft,
    show(image, found) {
      shown = { image, found };
      drawBoxes();
      fill(answer, found.objects ? counted(found.objects) : named(found));
      wrong.disabled = false;
      dispatchEvent(new CustomEvent("answer", { detail: found }));
    },
    fail(error) {
      use(null);
      fill(answer, h("p.poor", error.message));
    },
  };

  function drawBoxes(dragged) {
    const own = drawn.filter(({ image }) => image === shown?.image);
    if (shown) scene.show(shown.image, [shown.found.objects?.map((thing) => boxOver(thing)), own.map((thing) => boxOver(thing, "own")), dragged?.length === 4 && markOver(dragged)]);
  }

  // Whatever showed before is gone at once, so that no answer stands beside a picture that is not its own.
  function use(make) {
    source?.stop();
    shown = null;
    scene.show(null, [], make ? "Looking…" : undefined);
    fill(answer, h("p.soft", "The answer shows here."));
    wrong.disabled = true;
    source = make?.();
    fill(controls, source?.controls);
    camera.textContent = source?.isCamera ? "Stop" : "Start the camera";
  }

  function clear() {
    opening(() => {}, () => {});
    use(null);
    if (files.length) post("forget", { batch: files[0].batch }).catch(() => {});
    files = [];
    caption();
  }

  function open(entries) {
    clear();
    scene.show(null, [], "Looking…");
    const bring = async () => {
      const batch = await carry(entries);
      return (await get("tried", { batch })).map((file) => ({ batch, ...file }));
    };
    opening(() => bring().catch((error) => error), (brought) => {
      if (brought instanceof Error) return view.fail(brought);
      if (brought.length > MOST_FILES) notice(`Only the first ${MOST_FILES} are shown. Review takes any number.`, "warning");
      files = brought.slice(0, MOST_FILES);
      lookAt(files[0]);
      caption();
    });
  }

  function lookAt({ batch, path, clip }) {
    use(() => (clip ? clipSource : photoSource)({ batch, path }, view));
    for (const card of strip.children) card.ariaCurrent = card.title === path ? "true" : null;
  }

  // Of several files, each has its own answer under it.
  async function caption() {
    const current = strip.querySelector("[aria-current]")?.title ?? files[0]?.path;
    const cards = files.length < 2 ? [] : files.map((file) => button(
      "card", [picture(address("tried_picture", { batch: file.batch, path: file.path, side: 160 })), h("span.name", file.clip ? "A clip" : "…")],
      () => lookAt(file), { title: file.path, ariaCurrent: file.path === current ? "true" : null },
    ));
    fill(strip, cards);
    for (const [at, card] of cards.entries()) {
      const { batch, path, clip } = files[at];
      if (!clip) await captioning(() => get("look_at", { batch, path, threshold: draft }).then(headline, () => "Unreadable"), (text) => fill(card.lastChild, text));
      if (card.parentNode !== strip) return;
    }
  }

  async function correct(boxes = []) {
    if (kind !== "name" && !boxes.length) return notice(HOW_TO_CORRECT[kind]);
    const own = source;
    own.hold(true);
    try {
      const { image } = shown;
      const choice = { box: boxes[0]?.box };
      const above = boxes.length > 0 && boxChooser(image, boxes, choice);
      const choices = state.classes.map((thing) => thing.name);
      const isMissed = boxes.length > 0 && !("label" in boxes[0]);
      const given = await askName("What is it really?", { choices, above, other: kind !== "states" && !isMissed, nothing: kind === "find" && !isMissed });
      if (!given) return;
      const { done, ...subject } = await own.subject();
      const { zone } = boxes.find(({ box }) => box === choice.box) ?? {};
      const news = given.nothing ? "It is no longer named. Train again, and it learns not to box it." : given.name ? `Corrected to “${given.name}”.` : "It will come out as unknown.";
      if ((await change("correct", { ...subject, ...given, ...choice, zone }, news)) && isMissed) drawn.push({ image, label: given.name, ...choice });
      await done?.();
    } finally {
      own.hold(false);
      drawBoxes();
    }
  }

  function tellCost() {
    slider.value = draft ?? state.model.threshold;
    save.disabled = draft === null;
    const threshold = draft ?? state.model.threshold;
    fill(cost, costOf(threshold, []));
    if (kind !== "find") costing(() => get("trials"), (trials) => fill(cost, costOf(threshold, trials)));
  }

  const answerAgain = () => {
    source?.again();
    caption();
  };
  const camera = button("primary", "Start the camera", async () => {
    const wasOn = source?.isCamera;
    clear();
    if (wasOn) return;
    let isWanted = false;
    const coming = openCamera();
    await opening(() => coming, (video) => {
      isWanted = true;
      use(() => cameraSource(video, view));
    });
    if (!isWanted) coming.then((video) => video.stop(), () => {});
  });
  const wrong = button("", [h("kbd", "C"), "Wrong? Correct it"], () => correct());
  const save = button("", "Keep this threshold", async () => {
    if (await change("set_threshold", { threshold: draft }, "Saved in the model.")) draft = null;
    tellCost();
  });
  const dragging = (place) => {
    source?.hold(Boolean(place));
    drawBoxes(kind === "find" ? place : null);
  };
  const pointed = async (place) => {
    source?.hold(false);
    const boxes = place.length === 2 ? boxesAt(shown?.found.objects ?? [], place) : kind === "find" ? [{ box: place }] : [];
    if (boxes.length) await correct(boxes);
  };
  if (kind !== "name") pointing(scene.frame, dragging, pointed);
  slider.oninput = () => {
    draft = slider.valueAsNumber;
    tellCost();
  };
  slider.onchange = answerAgain;

  use(null);
  tellCost();
  onLeave(clear);
  onKey((key) => key === "c" && wrong.click());
  // What is being looked at stays through changes to the model, and is asked about again.
  keep((now) => {
    if (!now.model?.classes.length || now.model.kind !== kind) return false;
    const isAnother = now.model.learned !== state.model.learned;
    if (now.model.threshold !== state.model.threshold) draft = null;
    state = now;
    tellCost();
    if (isAnother) answerAgain();
    return true;
  });
  return [
    h("h1", "Try"),
    h(".halves",
      dropping(h("section.card", { "aria-label": "Picture" }, scene.element, controls, strip, h(".row", camera, chooser("Choose photos or a clip", open))), open),
      h(".stack", h("section.card", answer, h(".row", wrong), kind !== "name" && h("p.soft", HOW_TO_CORRECT[kind])), h("section.card", h("h2", "When to say “unknown”"), slider, cost, h(".row", save))),
    ),
    next("Happy with it? Put it to work on a camera.", "watch", "Watch"),
  ];
}
