// Asking the server. The page keeps no copy of the workspace: after a change it asks again.
import { complain, notice } from "./ui.js";

export class Unreachable extends Error {
  message = "The studio is not answering. Start it again with: tck studio";
}

// The studio has been started again, or the page was opened without its token.
export class Locked extends Unreachable {
  message = "Open the address that tck studio printed, with its token.";
}

export function address(route, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return `/api/${route}?${new URLSearchParams(given)}`;
}

async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Unreachable();
  });
  if (response.status === 401) throw new Locked();
  const answer = await response.json().catch(() => ({ error: "The studio hit a fault. Its terminal says more." }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export const get = (route, query) => request(address(route, query));
export const post = (route, values = {}) => request(address(route), { method: "POST", body: JSON.stringify(values), keepalive: true });
export const send = (route, query, body) => request(address(route, query), { method: "POST", body });

// Gives a function that runs `ask`, and passes its reply to `use` unless a later call has been made meanwhile.
export function latestOnly() {
  let calls = 0;
  return async (ask, use) => {
    const call = ++calls;
    try {
      const reply = await ask();
      if (call === calls) await use(reply);
    } catch (error) {
      if (call === calls && !(error instanceof Unreachable)) complain(error);
    }
  };
}

let redraw = async () => {};
let queue = Promise.resolve();

export const onRefresh = (handler) => (redraw = handler);
export const refresh = () => redraw();

// Changes happen in the order in which the user made them, each once the page has caught up with the one before.
export function inTurn(work) {
  const done = queue.then(work).finally(refresh);
  queue = done.catch(() => {});
  return done;
}

// Makes a change, and says how it went and what else it moved. Gives whether it worked.
// One that is `pending` is saved but has no effect yet, so the news that it is `done` would be false.
export function change(route, values, done) {
  return inTurn(async () => {
    try {
      const { moved, pending } = await post(route, values);
      if (moved) notice(moved, "warning");
      if (done && !pending) notice(done);
      return true;
    } catch (error) {
      complain(error);
      return false;
    }
  });
}
