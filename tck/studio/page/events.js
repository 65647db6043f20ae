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
  label: ({ label, confidence }) => (label === null ? "It sees something unknown" : `It sees ${label}, ${sureness(confidence)}`),
  camera: ({ online }) => (online ? "The camera is sending" : "The camera is not sending"),
  model: ({ ok }) => (ok ? "The changed model is in use" : "The changed model was refused, and the old one goes on"),
};

export function eventLine(event) {
  const isBad = [event.complete, event.online, event.ok].includes(false);
  return h(`li.${isBad ? "poor" : ""}`, h("time.soft", new Date(event.time).toLocaleTimeString("en-GB")), h("span", WORDS[event.type](event)));
}

export function shapeLine(kind, last) {
  if (kind === "line") return `${(last && listed(last.counts, last.unknown)) || "nothing"} so far`;
  return last ? contents(last) : "settling…";
}
