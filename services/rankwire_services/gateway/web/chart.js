// A line chart that fits its container, and can be read point by point by pointer or keyboard.

import { fill, h } from "./dom.js";

const MARGIN = { top: 12, right: 12, bottom: 26, left: 52 };

/**
 * Returns `{ element, draw(points) }`. Points are `{ y, label, note }`, evenly spaced.
 * `format` writes a value, and `floor`, if given, is always the foot of the axis.
 */
export function lineChart({ title, height, format, floor }) {
  let points = [];
  let chosen = null;
  let x, y;
  const plot = h("div");
  const marker = h("g.marker");
  const tip = h("div.tip", { role: "status" });
  const element = h(
    "div.chart",
    {
      tabindex: 0,
      role: "group",
      "aria-label": `${title}. The arrow keys read each point.`,
      vars: { "--height": `${height}px` },
      onpointermove: ({ clientX }) => {
        const across = clientX - element.getBoundingClientRect().left - MARGIN.left;
        choose(Math.round((across / plotWidth()) * (points.length - 1)));
      },
      onkeydown: (event) => {
        const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
        if (!step) return;
        event.preventDefault();
        choose((chosen ?? points.length) + step);
      },
      onpointerleave: () => choose(null),
      onblur: () => choose(null),
    },
    plot,
    tip,
  );
  const plotWidth = () => element.clientWidth - MARGIN.left - MARGIN.right;

  function draw(next = points) {
    points = next;
    if (!points.length || plotWidth() <= 0) return fill(plot);
    const values = points.map((point) => point.y);
    const levels = ticks(floor ?? Math.min(...values), Math.max(...values), height / 60);
    const [low, high, foot] = [levels[0], levels.at(-1), height - MARGIN.bottom];
    const last = points.length - 1;
    x = (index) => MARGIN.left + (last ? index / last : 1) * plotWidth();
    y = (value) => foot - ((value - low) / (high - low)) * (foot - MARGIN.top);
    const line = `M${values.map((value, index) => `${x(index)},${y(value)}`).join("L")}`;
    const gaps = Math.min(last, Math.max(1, Math.floor(plotWidth() / 170)));
    const labelled = Array.from({ length: gaps + 1 }, (_, n) =>
      Math.round((n * last) / (gaps || 1)),
    );
    plot.replaceChildren(
      h(
        "svg",
        { width: element.clientWidth, height, "aria-hidden": "true" },
        levels.map((level) => [
          h("line.grid", { x1: MARGIN.left, x2: x(last), y1: y(level), y2: y(level) }),
          h("text", { x: MARGIN.left - 8, y: y(level) + 4, "text-anchor": "end" }, format(level)),
        ]),
        labelled.map((index) => {
          const anchor = index === last ? "end" : index ? "middle" : "start";
          return h(
            "text",
            { x: x(index), y: height - 6, "text-anchor": anchor },
            points[index].label,
          );
        }),
        h("path.area", { d: `${line}V${foot}H${x(0)}Z` }),
        h("path.line", { d: line }),
        h("circle", { cx: x(last), cy: y(values[last]), r: 4 }),
        marker,
      ),
    );
    choose(chosen);
  }

  function choose(index) {
    chosen = index == null || !x ? null : Math.max(0, Math.min(points.length - 1, index));
    const point = points[chosen];
    if (!point) return [marker, tip].forEach((part) => fill(part));
    const at = x(chosen);
    fill(
      marker,
      h("line", { x1: at, x2: at, y1: MARGIN.top, y2: height - MARGIN.bottom }),
      h("circle", { cx: at, cy: y(point.y), r: 5 }),
    );
    fill(tip, h("b", format(point.y)), h("span", point.label), point.note && h("span", point.note));
    const left = at > element.clientWidth / 2 ? at - tip.offsetWidth - 12 : at + 12;
    tip.style.setProperty("left", `${Math.max(0, left)}px`);
  }

  new ResizeObserver(() => draw()).observe(element);
  return { element, draw };
}

/** Round values that span `low` to `high` in about `steps` steps. */
function ticks(low, high, steps) {
  const rough = (high - low || steps) / steps;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((multiple) => multiple * unit >= rough * 0.8);
  const first = Math.floor(low / step);
  const length = Math.max(1, Math.ceil(high / step) - first) + 1;
  return Array.from({ length }, (_, n) => (first + n) * step);
}
