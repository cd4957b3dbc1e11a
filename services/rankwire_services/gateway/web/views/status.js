// The pipeline's health: live charts since the view was opened, and the dead letters.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { compact, count, duration } from "../format.js";
import { lineChart } from "../parts/chart.js";
import { loading, stat } from "../parts/common.js";
import { deadLetters } from "../parts/dead-letters.js";
import { clock } from "../times.js";

const SAMPLES = 300;
const POLL_MS = 1000;
// A gateway that is well answers in milliseconds. Until this has passed, the last verdict stands.
const PATIENCE_MS = 4000;
const BEHIND_SECONDS = 5;
// Samples that are further apart were not taken in a row, as when the tab was asleep.
const GAP_SECONDS = 8;

// A total falls when Redis is rebuilt, which is no negative rate.
const rate = (total) => (now, before) =>
  Math.max(0, now[total] - before[total]) / (now.time - before.time || 1);
const SERIES = [
  { title: "Throughput", unit: "events a second", read: rate("events"), format: compact },
  {
    title: "Lag",
    unit: "records not yet applied",
    read: (now) => now.lag_records,
    format: compact,
  },
  {
    title: "Freshness",
    unit: "age of the oldest record not yet applied",
    read: (now) => now.lag_seconds,
    format: duration,
  },
  { title: "Dead letters", unit: "rejected a second", read: rate("dead_letters"), format: compact },
];

export function statusView() {
  /** Each is a status with the one `before` it, unless there is a gap between them. */
  const samples = [];
  let previous = null;
  const summary = h("section.card.profile", loading());
  const letters = deadLetters();
  const panels = SERIES.map((series) => ({
    ...series,
    latest: h("b.latest"),
    chart: lineChart({ title: series.title, height: 170, floor: 0 }),
  }));

  async function sample() {
    try {
      const status = await get("status", {}, { patienceMs: PATIENCE_MS });
      if (status.time === previous?.time) return status;
      const before = previous && status.time - previous.time < GAP_SECONDS ? previous : null;
      samples.push({ now: status, before });
      if (samples.length > SAMPLES) samples.shift();
      return (previous = status);
    } catch (error) {
      previous = null;
      fill(summary, h("header", h("h2.health.down", "No answer")));
      for (const { latest, format } of panels) fill(latest, format(null));
      throw error;
    }
  }

  function drawPanel({ read, format, latest, chart }) {
    const point = ({ now, before }, index) =>
      before && {
        x: now.time,
        y: read(now, before),
        label: clock(now.time * 1000, "medium"),
        followsGap: !samples[index - 1]?.before,
      };
    const points = samples.map(point);
    fill(latest, format(points.at(-1)?.y));
    chart.draw(points.filter(Boolean), format);
  }

  async function load({ cursor }) {
    const status = await sample();
    // The verdict does not wait for the dead letters, which need Kafka.
    fill(summary, overview(status));
    panels.forEach(drawPanel);
    return letters.load(cursor, status.dead_letters, PATIENCE_MS);
  }

  const panel = ({ title, unit, latest, chart }) =>
    h(
      "section.card",
      h("header", h("div", h("h2", title), h("small", unit)), latest),
      chart.element,
    );
  return {
    title: "Status",
    element: h("div.stack", summary, h("div.panels", panels.map(panel)), letters.element),
    load,
    pollMs: POLL_MS,
  };
}

function overview(status) {
  const [health, text] = verdict(status);
  return [
    h(
      "header",
      h(
        "div",
        h(`h2.health.${health}`, text),
        status.problems.map((line) => h("p", line)),
      ),
    ),
    h(
      "dl.stats",
      stat("Events", count(status.events)),
      stat("Records", count(status.records)),
      stat("Dead letters", count(status.dead_letters)),
      stat("Subscribers", count(status.subscribers)),
    ),
  ];
}

function verdict({ problems, stale, lag_seconds }) {
  if (problems.length) return ["down", "Not ready"];
  if (stale) return ["slow", "Replaying the log"];
  if (lag_seconds > BEHIND_SECONDS) return ["slow", `${duration(lag_seconds)} behind`];
  return ["up", "Ratings are up to date"];
}
