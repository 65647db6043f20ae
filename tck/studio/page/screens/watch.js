// Cameras at work: the events that tck watch would send, the broker, the clips that it kept, and what runs it for good.
import { askAddress, cameraAddress, cameraForm } from "../addresses.js";
import { liveView } from "../live.js";
import { address, change, get, post, refresh } from "../server.js";
import { button, fill, h, needsModel, select } from "../ui.js";
import { downloader } from "./export.js";

let chosen = null; // a camera's id; with none, the newest shows

export async function watch(state, { onLeave, keep }) {
  const { model } = state;
  if (!model?.classes.length) return needsModel("Then put it to work on a camera: count what crosses a line, and check what lies in a zone.");
  const listed = await get("cameras");
  const { cameras } = listed;
  const camera = cameras.find(({ id }) => id === chosen) ?? cameras.at(-1);
  const form = cameraForm(() => (chosen = null));
  if (!camera) return [h("h1", "Watch"), form];
  const choose = (id) => {
    chosen = id;
    refresh();
  };
  const live = liveView(camera, model);
  const clips = keptClips();
  onLeave(live.stop);
  // A clip that tck watch has kept must interrupt neither the picture nor a drawing.
  const basis = (now) => JSON.stringify([now.cameras, now.broker, now.model?.learned, chosen]);
  const drawnFrom = basis(state);
  keep((now) => basis(now) === drawnFrom && Boolean(clips.update()));
  return [
    h("h1", "Watch"),
    h(".halves",
      h("section.card", { "aria-label": "Camera" }, h(".row", select("Camera", cameras.map(({ id, name }) => [id, name]), camera.id, choose)), cameraAddress(camera), live.content),
      h("section.card", { "aria-label": "Events" }, h("h2", "Events"), live.events),
    ),
    h(".halves", settingsCard(listed), h(".stack", brokerCard(listed), form)),
    clips.element,
  ];
}

function keptClips() {
  const grid = h(".grid.outlines");
  const element = h("section.stack", { id: "kept", hidden: true }, h("h2", "The last clips that it kept"), grid);
  const card = (source) => {
    const [, camera, file] = source.split("/");
    const video = h("video.frames", { src: address("file_clip", { source }), controls: true, muted: true, playsInline: true, preload: "metadata" });
    return h(".card", { title: source }, video, h("span.soft.name", `${camera}: ${file.includes("unsure") ? "it was unsure" : "kept at random"}`));
  };
  const update = () => get("kept_clips").then((sources) => {
    const shown = new Map([...grid.children].map((each) => [each.title, each]));
    if (sources.join() !== [...shown.keys()].join()) fill(grid, sources.map((source) => shown.get(source) ?? card(source)));
    element.hidden = !sources.length;
  }, () => {});
  update();
  return { element, update };
}

function brokerCard({ broker }) {
  const result = h("p", { role: "status" });
  const test = async () => {
    fill(result, "Trying…");
    fill(result, await post("test_broker").then(() => h("span.good", "The broker took a test message."), (error) => h("span.poor", error.message)));
  };
  const set = () => askAddress("The broker's address", "mqtt://user:password@host", "set_broker");
  return h(
    "section.card", { "aria-label": "Broker" },
    h("h2", "Home Assistant, or MQTT"),
    h("p.soft", broker === null ? "Optional. With a broker, tck watch sends it each event, and Home Assistant finds the sensors." : broker || "No address is saved here."),
    h(".row", broker === null ? button("", "Set the broker", set) : [
      button("", "Test the broker", test), button("quiet", "Change", set), button("quiet", "Remove", () => change("set_broker", { address: "" }, "The broker is removed.")),
    ]),
    result,
  );
}

function settingsCard({ variables, model }) {
  const needed = Object.entries(variables).map(([variable, name]) => `export ${variable}='the address of ${name.replaceAll("'", "’")}'`);
  const [bundle, note] = downloader("primary", "Download watch.zip", "watch");
  const settings = async () => {
    await get("check_settings");
    h("a", { href: address("watch_settings"), download: "watch.toml" }).click();
  };
  return h(
    "section.card",
    h("h2", "Leave it running"),
    h("p.soft", "The studio watches only while this page is open. This has the model as one file, and its settings, with no password. Unzip it, and run:"),
    h("pre", { id: "command", tabIndex: 0 }, "tck watch model.onnx --config watch.toml"),
    h(".row", bundle), note,
    needed.length > 0 && [h("p.soft", "On another machine, or as another user, first give the addresses:"), h("pre", { id: "variables", tabIndex: 0 }, needed.join("\n"))],
    h("p.soft", "On this machine it can run the studio's own model. It then takes up each change, and the clips that it keeps come back here:"),
    h("pre", { id: "commands", tabIndex: 0 }, `tck watch "${model}" --config watch.toml`),
    h(".row", button("", "Download watch.toml", settings)),
  );
}
