// Decides when a view is read again.

const REST_MS = { least: 250, most: 2000 };

export const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

/**
 * Runs `task(signal)`, which returns how many milliseconds may pass before its next run.
 *
 * `now()` is for the user's own actions, and aborts a run that is under way. `soon()` is for a
 * feed. It waits for the run to end and then rests as long as that took, so that a busy league
 * cannot swamp the gateway. The rest is capped, or the page would sit out every stall twice.
 */
export function paced(task) {
  let [due, rested, running, timer] = [Infinity, 0, null, null];

  function plan(time) {
    due = Math.min(due, time);
    clearTimeout(timer);
    if (running || due === Infinity) return;
    timer = setTimeout(run, Math.max(due, rested) - performance.now());
  }

  function stop() {
    running?.abort();
    clearTimeout(timer);
  }

  async function run() {
    stop();
    [due, running] = [Infinity, new AbortController()];
    const [{ signal }, started] = [running, performance.now()];
    const wait = await task(signal);
    if (signal.aborted) return;
    const ended = performance.now();
    rested = ended + Math.min(Math.max(REST_MS.least, ended - started), REST_MS.most);
    running = null;
    plan(ended + (wait ?? Infinity));
  }

  return { now: run, soon: () => plan(performance.now()), stop };
}
