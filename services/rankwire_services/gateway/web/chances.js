// Chances as whole percentages that neither add up wrongly nor claim to be certain.

// Below this, a chance would be rounded to nothing.
const SLIGHT = 0.005;

function written(points, share) {
  if (points === 1 && share < SLIGHT) return "<1%";
  return points === 99 && share > 1 - SLIGHT ? ">99%" : `${points}%`;
}

/** One chance on its own, of something that is not yet settled. */
export const percent = (share) =>
  written(Math.min(Math.max(Math.round(share * 100), 1), 99), share);

/** Shares that sum to 1, as percentages that sum to 100. None of them is 0. */
export function percentages(shares) {
  const points = shares.map((share) => Math.max(Math.round(share * 100), 1));
  for (let excess; (excess = points.reduce((sum, each) => sum + each) - 100);) {
    // Take the point from, or give it to, the share that rounding has favoured or hurt the most.
    const step = Math.sign(excess);
    const errors = points.map((each, at) =>
      each > step ? step * (each - shares[at] * 100) : -Infinity,
    );
    points[errors.indexOf(Math.max(...errors))] -= step;
  }
  return points.map((each, at) => written(each, shares[at]));
}

/** A forecast as `{ home, draw, away }`, each `{ share, text }`. A slight draw is left out. */
export function outcomes({ home_win, draw, away_win }) {
  const shares = { home: home_win, ...(draw >= SLIGHT && { draw }), away: away_win };
  const texts = percentages(Object.values(shares));
  const entry = ([name, share], at) => [name, { share, text: texts[at] }];
  return Object.fromEntries(Object.entries(shares).map(entry));
}
