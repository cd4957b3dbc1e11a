// Reads the page of a ranking that an address asks for.

import { get, onStatus } from "../api.js";
import { TABLE_ROWS } from "./league.js";
import { methodOf } from "./methods.js";

/**
 * A RankingPage, which may also have a `problem` in place of its entries, `lacksTeam` if `around`
 * is not in it, or `hasShifted` if the gateway no longer held its `version`.
 */
export async function readRanking(league, { method, search, date, offset, around, version }) {
  const asked = {
    method,
    limit: TABLE_ROWS,
    other: true,
    before: date && league.calendar.endOf(date),
  };
  const part = { search: search?.trim(), offset: Number(offset) || null };
  const read = (more) => league.read("rankings", { ...asked, ...more });
  const own = methodOf(method ?? league.settings.methods[0]).name;

  async function readPage() {
    if (version) {
      // Each read makes the gateway hold the version for longer, so this one is never skipped.
      const held = get(league.path("rankings"), { ...asked, ...part, version });
      return held.catch(onStatus([410], async () => ({ ...(await read(part)), hasShifted: true })));
    }
    if (part.search || part.offset) return read(part);
    if (around) {
      return read({ around }).catch(
        onStatus([404], async () => ({ ...(await read()), lacksTeam: true })),
      );
    }
    // Only a version that was asked for is held, so a table with a Next does not take the stream's.
    const streamed = !date && league.ranking?.method === own && league.ranking;
    return streamed && streamed.total <= TABLE_ROWS ? streamed : read();
  }

  // The address has been checked, so a 400 is the method's word on the league's games.
  const refusal = ({ message }) => ({ method: own, total: 0, problem: message, rankings: [] });
  return readPage().catch(onStatus([400], refusal));
}
