// The events of tck watch, in words.
import { sureness } from "./stage.js";
import { h } from "./ui.js";

const listed = (counts, unknown = 0) => [...Object.entries(counts), ["unknown", unknown]].filter(([, count]) => count).map(([name, count]) => `${count} ${name}`).join(", ");

function contents({ counts, unknown, complete, missing, extra }) {
  const held = listed(counts, unknown) || "empty";
  if (complete === undefined) return held;
  const faults = [listed(missing) && `missing ${listed(missing)}`, listed(extra, unknown) && `extra ${listed(extra, unknown)}`];
  return complete ? `complete: ${held}` : `not complete: ${faults.filter(Boolean).join("; ")}`;
}

const WORDS = {
  crossed: ({ label, line, direction }) => `${label ?? "Something unknown"} crossed “${line}”, ${direction}`,
  zone: (event) => `“${event.zone}” ${event.complete === undefined ? "holds" : "is"} ${contents(event)}`,
  label: ({ zone, label, confidence }) => `${zone ? `“${zone}” is` : "It sees"} ${label === null ? (zone ? "unknown" : "something unknown") : `${label}, ${sureness(confidence)}`}`,
  camera: ({ online, problem, cause }) => (problem ? `The camera cannot see. ${cause}` : online ? "The camera is sending" : "The camera is not sending"),
  model: ({ ok }) => (ok ? "The changed model is in use" : "The changed model was refused, and the old one goes on"),
};

export function eventLine(event) {
  const isBad = [event.complete, event.online, event.ok].includes(false) || Boolean(event.problem);
  return h(`li.${isBad ? "poor" : ""}`, h("time.soft", new Date(event.time).toLocaleTimeString("en-GB")), h("span", WORDS[event.type](event)));
}

// While the camera cannot see, nothing is claimed of a zone.
export function shapeLine(kind, last, canSee) {
  if (kind === "line") return `${(last && listed(last.counts, last.unknown)) || "nothing"} so far`;
  if (!canSee) return "not known, since the camera cannot see";
  if (!last) return "settling…";
  return "label" in last && !("complete" in last) ? last.label ?? "unknown" : contents(last);
}

export const expectation = (expect) => `Expects ${listed(expect)}.`;
