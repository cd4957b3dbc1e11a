// Where the window stands after a step. A view is drawn too late for the browser to get it right.

history.scrollRestoration = "manual";

const places = new Map();
let step = null;

/** Call this when the address changes. It returns where the user was, if they have come back. */
export function takeStep() {
  places.set(step, scrollY);
  if (!history.state?.step) history.replaceState({ step: `${Date.now()} ${places.size}` }, "");
  step = history.state.step;
  return places.get(step);
}

/** Bring the head of a list's new page into view, and let the keyboard go on from there. */
export function showPageHead() {
  const list = document.querySelector(".paged");
  if (!list || document.activeElement.matches("input")) return;
  if (list.getBoundingClientRect().top < 0) list.scrollIntoView();
  list.tabIndex = -1;
  list.focus({ preventScroll: true });
}
