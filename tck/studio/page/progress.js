// A job's progress, and the curves of its losses.
import { change } from "./server.js";
import { button, fill, h, svg } from "./ui.js";

const LEAST_TOP = 0.1; // of a curve's scale, so that a loss that is all but nothing is drawn as that
const clock = (seconds) => (seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`);

export function running(job, onJob, meanwhile) {
  const meter = fill(h(".stack"), progress(job));
  onJob((news) => fill(meter, progress(news)));
  return h("section.card.running", meter, h(".row.apart", h("p.soft", meanwhile), button("", "Cancel", () => change("cancel"))));
}

function progress({ stage, done = 0, total = 0, left, started, stages = [], curves: losses = {} }) {
  const meter = h("progress", { "aria-label": stage, ...(total > 1 && { max: total, value: done }) });
  const ahead = left != null && done < total ? `About ${clock(left)} left in this step. ` : "";
  const past = stages.filter((each) => each !== stage).map((each) => h("span.chip", `✓ ${each}`));
  return [h("h2", stage), meter, h("p.soft", `${ahead}${clock(Date.now() / 1000 - started)} so far.`), h(".row", past), curves(losses)];
}

export const curves = (losses) => h(".grid", Object.entries(losses).map(curve));

function curve([name, points]) {
  const peak = Math.max(...points.map(([, loss]) => loss), LEAST_TOP);
  const unit = 10 ** Math.floor(Math.log10(peak));
  const top = Number((Math.ceil(peak / unit) * unit).toPrecision(2));
  const line = svg("polyline", { points: points.map(([share, loss]) => `${share},${1 - loss / top}`).join(" ") });
  return h(
    "figure.curve",
    h(".scale", h("span", `${top}`), h("span", `${top / 2}`), h("span", "0")),
    svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", role: "img", "aria-label": name }, line),
    h("figcaption.soft", `${name}, last ${points.at(-1)[1].toFixed(2)}. Lower is better.`),
  );
}

export const failure = (job) => h("section.card", h("h2.poor", "That did not finish"), h("p", job.error));
export const warnings = (job) => job.warnings?.slice(0, 10).map((warning) => h("p.fair", warning, /\bShow\b|outline/.test(warning) && location.hash !== "#show" && [" ", h("a", { href: "#show" }, "See it on Show")]));
