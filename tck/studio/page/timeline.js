// What was seen in a clip and when, with the means to play, pause and scrub. `show(at)` shows answer number `at`.
import { button, fill, h, pause } from "./ui.js";

const MOST_LANES = 12;
const labelsOf = (answer) => new Set((answer.objects ?? [answer]).map((each) => each.label));

// For each label, in the order first seen, the stretches in which it was.
function stretches(answers, end) {
  const lanes = new Map();
  answers.forEach((answer, at) => {
    const until = answers[at + 1]?.time ?? end;
    for (const label of labelsOf(answer)) {
      if (!lanes.has(label)) lanes.set(label, []);
      const last = lanes.get(label).at(-1);
      if (last?.until === answer.time) last.until = until;
      else lanes.get(label).push({ at, from: answer.time, until });
    }
  });
  return lanes;
}

export function timeline(show) {
  let answers = [];
  let done = false;
  let length = 0; // seconds
  let at = 0;
  let playing = null; // stands for one spell of playing
  let isShown = false; // whether the answer at `at` is on the stage
  const slider = h("input", { type: "range", min: 0, max: 0, value: 0, "aria-label": "Time" });
  const clock = h("span.soft.clock");
  const lanes = h(".lanes");
  const toggle = button("", "Pause", () => void (playing ? stop() : play()));

  async function goTo(place) {
    at = slider.value = place;
    isShown = true;
    clock.textContent = `${answers[at].time.toFixed(1)} of ${length.toFixed(1)} s`;
    lanes.style.setProperty("--now", answers[at].time / length);
    await show(at);
  }

  function stop() {
    playing = null;
    toggle.textContent = "Play";
  }

  async function play() {
    const spell = (playing = {});
    toggle.textContent = "Pause";
    if (done && at === answers.length - 1) await goTo(0);
    while (playing === spell && !(done && at >= answers.length - 1)) {
      const wait = answers[at + 1] ? answers[at + 1].time - answers[at].time : 0.1;
      await Promise.all([answers[at + 1] && goTo(at + 1), pause(1000 * Math.min(wait, 1))]);
    }
    if (playing === spell) stop();
  }

  function jump(place) {
    stop();
    if (answers[place]) goTo(place);
  }

  function lane([label, spans]) {
    const name = label ?? "Unknown";
    const span = ({ at: first, from, until }) => h(`button.span.${label === null ? "unknown" : ""}`, {
      title: `${name}, ${from.toFixed(1)} to ${until.toFixed(1)} s`, onclick: () => jump(first), "--left": from / length, "--right": until / length,
    });
    return [h("span.name", name), h(".lane", spans.map(span))];
  }

  slider.oninput = () => jump(slider.valueAsNumber);
  play();
  return {
    element: h(".stack.timeline", h(".row", toggle, h(".grow", slider), clock), lanes),
    pause: stop,
    update(now, isDone, seconds) {
      answers = now;
      done = isDone;
      isShown &&= answers.length > 0;
      if (!answers.length) return fill(lanes);
      const end = answers.at(-1).time + (answers.at(-1).time - (answers.at(-2)?.time ?? -0.1));
      length = done ? end : Math.max(seconds, end);
      slider.max = Math.max(answers.length - 1, at);
      const longest = [...stretches(answers, end)].toSorted(([, a], [, b]) => seen(b) - seen(a)).slice(0, MOST_LANES);
      fill(lanes, longest.toSorted(([, a], [, b]) => a[0].from - b[0].from).map(lane));
      if (!isShown && answers[at]) goTo(at);
    },
  };
}

const seen = (spans) => spans.reduce((sum, { from, until }) => sum + until - from, 0);
