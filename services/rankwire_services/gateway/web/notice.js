// Says why a view could not be read.

import { fill, h } from "./dom.js";
import { signInForm } from "./forms/sign-in.js";
import { empty } from "./parts/common.js";
import { BadAddress, leagueUrl } from "./routes.js";

const slot = document.getElementById("notice");

/** Show `error`, or nothing if there is none. Return whether it takes the view's place. */
export function report(error, league) {
  if (error?.status === 401) {
    const form = signInForm("This gateway is private.");
    if (!slot.querySelector("form")) slot.replaceChildren(h("section.card.narrow", form));
    return true;
  }
  const ending = error && deadEnd(error, league);
  if (ending) {
    const onward = league?.detail
      ? h("a", { href: leagueUrl(league.id) }, "See the leaderboard")
      : h("a", { href: "#/" }, "See the leagues");
    fill(slot, h("section.card", { "data-key": "end" }, empty(...ending, onward)));
  } else {
    fill(slot, error && h("p.notice.floating", error.message, error.isPassing && " Trying again…"));
  }
  return Boolean(ending);
}

/** A title and a reason, for an error that waiting will not mend. */
function deadEnd(error, league) {
  if (error instanceof BadAddress) return ["This address is not valid", error.message];
  if (league?.wasDeleted) return ["This league is gone", "It was deleted while you had it open."];
  return {
    400: ["This address is not valid", "It asks for something that the gateway does not have."],
    403: ["Not allowed", error.message],
    404: ["Not found", error.message],
  }[error.status];
}
