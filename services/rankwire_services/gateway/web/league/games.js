// What can be told from a game as the gateway gives it.

export const STATUSES = {
  in_progress: { label: "Live", heading: "Live" },
  scheduled: { label: "Scheduled", heading: "Coming" },
  final: { label: "Final", heading: "Results" },
  forfeit: { label: "Forfeit", heading: "Forfeits" },
  void: { label: "Void", heading: "Void" },
};
export const OPEN = ["in_progress", "scheduled"];

export const isOpen = ({ status }) => OPEN.includes(status);

/** A void may have none. */
export const sidesOf = (game) =>
  game.sides ?? (game.home && game.away ? [game.home, game.away] : []);
/** A side's players, or the one team that it is. A hidden one has a null `team` and `name`. */
export const playersOf = (side) => side.players ?? [side];
export const nameOf = (player) => player.name ?? "Hidden player";
export const namesOf = (players) => players.map(nameOf).join(" & ");

/** Of a game of two sides: 1 if the home side won, -1 if it lost, and else 0. */
export function homeLead({ status, result, home, away }, { low_score_wins }) {
  if (status !== "final" && status !== "forfeit") return 0;
  const byScore = home.score == null || away.score == null ? 0 : home.score - away.score;
  return { home: 1, draw: 0, away: -1 }[result] ?? Math.sign(low_score_wins ? -byScore : byScore);
}

/** For `sort`: the order of play. */
export const inOrderOfPlay = (a, b) =>
  Date.parse(a.played_at) - Date.parse(b.played_at) ||
  (a.sequence ?? 0) - (b.sequence ?? 0) ||
  a.game_id.length - b.game_id.length ||
  (a.game_id < b.game_id ? -1 : 1);
