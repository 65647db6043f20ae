import { address, get, post, refresh } from "../server.js";
import { button, fill, h, needsModel, next, notice, select, some } from "../ui.js";
import { untrained } from "./gather.js";

const SIZES = { onnx: "Full size", int8: "Smaller, in 8 bits" };
let chosen = "onnx";

export async function exportIt(state) {
  if (!state.model?.classes.length) return needsModel("Then take it away as one file, or as a web page.");
  const { files, takes_pixels: takesPixels } = await get("programs");
  const waiting = untrained(state);
  return [
    h("h1", "Export"),
    waiting > 0 && next(`${some(waiting, "file")} ${waiting === 1 ? "is" : "are"} not trained on yet, so what you export knows nothing of ${waiting === 1 ? "it" : "them"}.`, "train", "Train"),
    h(".halves", oneFile(files, takesPixels), webPage(takesPixels)),
  ];
}

export function downloader(spec, label, kind) {
  const note = h("p.soft");
  const download = async () => {
    fill(note, "Writing and checking…");
    const { path, bytes } = await post("export", { kind }).finally(() => fill(note));
    fill(note, `${(bytes / 1e6).toFixed(1)} MB, also kept at ${path}`);
    h("a", { href: address("download", { kind }), download: "" }).click();
  };
  return [button(spec, label, download), note];
}

function oneFile(files, takesPixels) {
  const kind = chosen in files ? chosen : "onnx";
  const { file, text } = files[kind];
  const [download, note] = downloader("primary", `Download ${file}`, kind);
  const choose = (value) => {
    chosen = value;
    refresh();
  };
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    notice("Copied.");
  };
  const needs = takesPixels
    ? "ONNX, from pixels to answer. It needs only onnxruntime."
    : "ONNX, from hand-made features to answer. Only tck computes those, so the program needs tck and this model's folder too.";
  const install = takesPixels ? "pip install onnxruntime numpy pillow pillow-heif" : "# with the Python that tck is installed in";
  return h(
    "section.card",
    h("h2", "One file, for your program"),
    h("p.soft", needs),
    h(".row", download, takesPixels && select("Size", Object.entries(SIZES), kind, choose)),
    note,
    h(".row.apart", h("p", "Save this beside it as recognise.py:"), button("quiet", "Copy", copy)),
    h("pre", { id: "snippet", tabIndex: 0 }, text),
    h("pre", { id: "commands", tabIndex: 0 }, `${install}\npython recognise.py photo.jpg`),
  );
}

function webPage(takesPixels) {
  const title = h("h2", "A web page, for anyone");
  if (!takesPixels) return h("section.card", title, h("p.soft", "A page cannot compute hand-made features, so this model has none."));
  const [download, note] = downloader("", "Download the page", "web");
  const text = "It answers from the visitor's camera, in their browser. Unzip it onto any web host. The first one needs a connection, to fetch its runtime.";
  return h("section.card", title, h("p.soft", text), h(".row", download), note);
}
