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

/** Of a game of two sides: 1 if the home side has the better score, -1 the worse, or 0. Or null. */
export function scoreLead({ home, away }, { low_score_wins }) {
  if (home.score == null || away.score == null) return null;
  return Math.sign(low_score_wins ? away.score - home.score : home.score - away.score);
}

/** As `scoreLead`, but by how the game ended. Null unless it has. */
export function homeLead(game, settings) {
  if (game.status !== "final" && game.status !== "forfeit") return null;
  return { home: 1, draw: 0, away: -1 }[game.result] ?? scoreLead(game, settings);
}

/** For `sort`: the order of play. */
export const inOrderOfPlay = (a, b) =>
  Date.parse(a.played_at) - Date.parse(b.played_at) ||
  (a.sequence ?? 0) - (b.sequence ?? 0) ||
  a.game_id.length - b.game_id.length ||
  (a.game_id < b.game_id ? -1 : 1);
