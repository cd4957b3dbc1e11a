// Server-sent events. They are read with `fetch`, since an EventSource cannot send a token.

import { request } from "../api.js";
import { pause } from "../pace.js";

const RETRY_MS = 1000;
// A quiet stream has a comment every 5 seconds, so this is two that were missed.
const SILENCE_MS = 12_000;

/** Call `onEvent(name, data)` for each event and `onLoss()` for each break, until aborted. */
export async function subscribe(path, parameters, { signal, onEvent, onLoss }) {
  while (!signal.aborted) {
    await listen(path, parameters, signal, onEvent).catch(() => {});
    if (signal.aborted) return;
    onLoss();
    await pause(RETRY_MS * (1 + Math.random()));
  }
}

async function listen(path, parameters, signal, onEvent) {
  const silence = new AbortController();
  async function inTime(promise) {
    const timer = setTimeout(() => silence.abort(), SILENCE_MS);
    return promise.finally(() => clearTimeout(timer));
  }
  const options = { cache: "no-store", signal: AbortSignal.any([signal, silence.signal]) };
  const response = await inTime(request(path, parameters, options));
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let unfinished = ""; ;) {
    const { done, value } = await inTime(reader.read());
    if (done || signal.aborted) return;
    const events = (unfinished + value).split("\n\n");
    unfinished = events.pop();
    for (const event of events) {
      const [, name, data] = event.match(/^event: (\w+)\n.*?^data: (.*)/ms) ?? [];
      if (name) onEvent(name, JSON.parse(data));
    }
  }
}
