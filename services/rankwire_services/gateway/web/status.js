// The pipeline's health: live charts since the view was opened, and the latest dead letters.

import { get } from "./api.js";
import { lineChart } from "./chart.js";
import { fill, h } from "./dom.js";
import { clock, compact, count, duration, when } from "./format.js";
import { card, empty, loading, stat, tokenForm } from "./parts.js";

const SAMPLES = 300;
const BEHIND_SECONDS = 5;
const SHOWN_CHARACTERS = 400;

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
  const samples = [];
  const summary = h("section.card.profile", loading());
  const letters = h("div", loading());
  const panels = SERIES.map((series) => ({
    ...series,
    latest: h("b.latest"),
    chart: lineChart({ ...series, height: 170, floor: 0 }),
  }));
  let lettersListed = null;

  async function refresh() {
    const status = await get("status").catch((error) => {
      fill(summary, h("header", h("h2.health.down", "No answer")));
      throw error;
    });
    samples.push(status);
    if (samples.length > SAMPLES) samples.shift();
    fill(summary, overview(status));
    for (const { read, format, latest, chart } of panels) {
      const point = (now, index) => ({
        y: read(now, samples[index]),
        label: clock(now.time * 1000, "medium"),
      });
      const points = samples.slice(1).map(point);
      fill(latest, format(points.at(-1)?.y));
      chart.draw(points);
    }
    if (status.dead_letters !== lettersListed) await listLetters();
    lettersListed = status.dead_letters;
  }

  async function listLetters() {
    try {
      const { dead_letters: latest } = await get("dead-letters", { limit: 10 });
      fill(letters, latest.length ? latest.map(letter) : empty("No event has been rejected"));
    } catch (error) {
      if (error.status !== 401) throw error;
      if (!letters.querySelector("form"))
        letters.replaceChildren(tokenForm("Dead letters are private."));
    }
  }

  const panel = ({ title, unit, latest, chart }) =>
    h(
      "section.card",
      h("header", h("div", h("h2", title), h("small", unit)), latest),
      chart.element,
    );
  return {
    title: "Status",
    element: h(
      "div.stack",
      summary,
      h("div.panels", panels.map(panel)),
      card("Latest dead letters", letters),
    ),
    refresh,
    pollMs: 1000,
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

function letter({ id, time, reason, topic, partition, offset, value }) {
  const source = topic ? `${topic}, partition ${partition}, offset ${offset}` : "HTTP";
  const excerpt = value.length > SHOWN_CHARACTERS ? `${value.slice(0, SHOWN_CHARACTERS)}…` : value;
  return h(
    "article.letter",
    { "data-key": id },
    h("b", reason),
    h("small", `${when(time)} · ${source}`),
    h("pre", excerpt),
  );
}
