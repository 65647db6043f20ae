// The model, for this page or one of your own:  const recognise = await load();  await recognise(canvas)
import * as ort from "./ort.js";

const here = (name) => new URL(name, import.meta.url).href;

export async function load() {
  ort.env.wasm.numThreads = 1; // threads need headers that a static host does not send
  const { classes, zones } = await (await fetch(here("tck-model.json"))).json();
  const session = await ort.InferenceSession.create(here("model.onnx"), { logSeverityLevel: 3 });
  const named = (number) => classes[Number(number)] ?? null;

  // Gives {label, confidence, ranking}, or {objects} from a model that finds, or {zones}. A null label is "unknown".
  return async function recognise(canvas) {
    const outputs = await session.run({ image: pixelsOf(canvas) });
    if (outputs.boxes) {
      const objects = [...outputs.labels.data].map((number, at) => ({
        label: named(number),
        confidence: outputs.confidences.data[at],
        box: [...outputs.boxes.data.slice(4 * at, 4 * at + 4)].map(Number),
      }));
      return { objects };
    }
    if (zones) {
      const sides = [canvas.width, canvas.height];
      const states = zones.map(([zone, shares], at) => ({
        zone,
        label: named(outputs.label.data[at]),
        confidence: outputs.confidence.data[at],
        box: shares.map((share, edge) => share * sides[edge % 2]),
      }));
      return { zones: states };
    }
    const ranking = classes.map((name, at) => [name, outputs.scores.data[at]]).sort((a, b) => b[1] - a[1]);
    return { label: named(outputs.label.data[0]), confidence: outputs.confidence.data[0], ranking };
  };
}

function pixelsOf(canvas) {
  const { width, height } = canvas;
  const rgba = canvas.getContext("2d").getImageData(0, 0, width, height).data;
  const rgb = new Uint8Array(3 * width * height);
  for (let from = 0, to = 0; to < rgb.length; from += 4, to += 3) {
    rgb[to] = rgba[from];
    rgb[to + 1] = rgba[from + 1];
    rgb[to + 2] = rgba[from + 2];
  }
  return new ort.Tensor("uint8", rgb, [1, height, width, 3]);
}
