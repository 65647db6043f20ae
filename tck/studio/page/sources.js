// What Try looks at: the camera, a photo or a clip. Each is given a `view`, with the present `threshold()` and
// `show(image, answer)`; and gives `again()`, for when the model or the threshold has changed, `hold(held)`,
// `subject()`, which is where the server has the picture that shows, and `stop()`. Nothing is shown after `stop`.
import { frameOf, jpegOf } from "./camera.js";
import { carry } from "./files.js";
import { address, get, latestOnly, post, send } from "./server.js";
import { loaded } from "./stage.js";
import { timeline } from "./timeline.js";
import { complain, notice, pause } from "./ui.js";

const POLL_MILLISECONDS = 400;

export function cameraSource(video, view) {
  let stopped = false;
  let held = false;
  let asked = 0;
  let outdated = 0; // replies to this question and those before it are not to be shown
  let bytes = null;

  // Two loops take turns, so that one picture is packed while the server answers another.
  async function loop() {
    while (!stopped) {
      await new Promise(requestAnimationFrame);
      if (stopped || held || !video.videoWidth) continue;
      const number = ++asked;
      const frame = frameOf(video);
      const jpeg = jpegOf(frame);
      const answer = await send("look", { threshold: view.threshold() }, jpeg);
      if (stopped || held || number <= outdated) continue;
      outdated = number;
      bytes = jpeg;
      view.show(frame, answer);
    }
  }

  Promise.all([loop(), loop()]).catch((error) => stopped || view.fail(error));
  return {
    isCamera: true,
    again: () => (outdated = asked),
    hold: (now) => (held = now),
    async subject() {
      const batch = await carry([{ file: bytes, path: "camera.jpg" }]);
      return { batch, path: "camera.jpg", done: () => post("forget", { batch }) };
    },
    stop() {
      stopped = true;
      video.stop();
    },
  };
}

export function photoSource(file, view) {
  const latest = latestOnly();
  let image = null;
  const ask = async () => {
    try {
      const answer = await get("look_at", { ...file, threshold: view.threshold() });
      image ??= await loaded(address("tried_picture", file));
      return () => view.show(image, answer);
    } catch (error) {
      return () => view.fail(error);
    }
  };
  const again = () => latest(ask, (show) => show());
  again();
  return { again, hold() {}, subject: () => file, stop: () => latest(() => {}, () => {}) };
}

export function clipSource(file, view) {
  const latest = latestOnly();
  let answers = [];
  let done = false;
  let round = 0; // rises whenever the answers begin afresh
  let shown = 0; // the time of the frame that shows
  const line = timeline((at) => latest(
    async () => [answers[at], await loaded(address("tried_frame", { ...file, time: answers[at].time }))],
    ([answer, image]) => {
      shown = answer.time;
      view.show(image, answer);
    },
  ));

  async function again() {
    const own = ++round;
    const threshold = view.threshold();
    latest(() => {}, () => {});
    answers = [];
    done = false;
    line.update(answers, done, 0);
    while (!done) {
      const reply = await get("timeline", { ...file, threshold, start: answers.length }).catch((error) => error);
      if (own !== round) return;
      if (reply instanceof Error) return view.fail(reply);
      answers = answers.concat(reply.answers);
      done = reply.done;
      line.update(answers, done, reply.seconds);
      if (reply.remarks.length) notice(reply.remarks.join("\n"), "warning");
      await pause(done ? 0 : POLL_MILLISECONDS);
      if (own !== round) return;
    }
  }

  again().catch(complain);
  return {
    controls: line.element,
    again,
    hold: (held) => held && line.pause(),
    subject: () => ({ ...file, time: shown }),
    stop() {
      round++;
      line.pause();
      latest(() => {}, () => {});
    },
  };
}
