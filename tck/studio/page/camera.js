// This machine's camera: looking through it, and filming.
import { add } from "./files.js";
import { button, dialog, h, pause } from "./ui.js";

const CLIP_SECONDS = 6;
const REFUSALS = {
  NotAllowedError: "The camera was refused. Allow it beside the browser's address bar, or drop in photos and clips.",
  NotFoundError: "No camera was found. Plug one in, or drop in photos and clips.",
};

export async function openCamera() {
  try {
    const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment", width: { ideal: 640 } } });
    const video = h("video", { srcObject: stream, muted: true, playsInline: true });
    await video.play();
    return Object.assign(video, { stop: () => stream.getTracks().forEach((track) => track.stop()) });
  } catch (error) {
    throw new Error(REFUSALS[error.name] ?? "The camera could not be opened. Close any other program that is using it.");
  }
}

// One that has been unplugged, or taken by another program, would give a black picture.
function requireLive(video) {
  const [track] = video.srcObject.getVideoTracks();
  if (track?.readyState !== "live" || track.muted) throw new Error("The camera has stopped. Check it, and start it again.");
}

export function frameOf(video) {
  requireLive(video);
  const canvas = h("canvas", { width: video.videoWidth, height: video.videoHeight });
  canvas.getContext("2d", { willReadFrequently: true }).drawImage(video, 0, 0);
  return canvas;
}

// toBlob waits for the browser to be idle, which a live view seldom is.
export function jpegOf(canvas) {
  const text = atob(canvas.toDataURL("image/jpeg", 0.9).split(",")[1]);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Blob([bytes], { type: "image/jpeg" });
}

// Calls `added` after each clip or photo that has arrived.
export async function film(title, advice, place, added = () => {}) {
  const video = await openCamera();
  const save = async (file, path) => (await add([{ file, path }], place)) && added();
  const record = button("primary", `Film ${CLIP_SECONDS} seconds`, async () => {
    requireLive(video);
    const parts = [];
    const recorder = new MediaRecorder(video.srcObject, { videoBitsPerSecond: 4e6 });
    recorder.ondataavailable = ({ data }) => parts.push(data);
    const stopped = new Promise((resolve) => (recorder.onstop = resolve));
    recorder.start();
    for (let left = CLIP_SECONDS; left && box.open; left--) {
      record.textContent = `Keep it moving… ${left}`;
      await pause(1000);
    }
    if (!box.open) return;
    requireLive(video);
    recorder.stop();
    await stopped;
    box.close();
    await save(new Blob(parts), parts[0].type.includes("mp4") ? "camera.mp4" : "camera.webm");
  });
  const photo = button("", "Take a photo", () => save(jpegOf(frameOf(video)), "camera.jpg"));
  const box = dialog(title, h(".view", video), h("p.soft", advice), h(".row", record, photo, button("quiet", "Close", () => box.close())));
  box.addEventListener("close", video.stop);
  video.play().catch(() => {}); // closing at once interrupts it
  record.focus();
}
