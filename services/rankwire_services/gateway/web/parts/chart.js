// A line chart that fits its container, and can be read point by point by pointer, tap or key.

import { fill, h } from "../dom.js";

const MARGIN = { top: 12, right: 12, bottom: 26, left: 52 };
const LABEL_WIDTH = 170;

/**
 * Returns `{ element, draw(points, format) }`, where `format` writes a value. Points are
 * `{ x, y, label, note }` in order of `x`, and the line breaks before one that `followsGap`.
 * `floor`, if given, is always the foot of the axis.
 */
export function lineChart({ title, height, floor }) {
  let [points, chosen] = [[], null];
  let x, y, format;
  const plot = h("div");
  const marker = h("g.marker");
  const tip = h("div.tip", { role: "status" });
  const pointAt = ({ clientX }) => choose(nearest(clientX - element.getBoundingClientRect().left));
  const element = h(
    "div.chart",
    {
      tabindex: 0,
      role: "group",
      "aria-label": `${title}. The arrow keys read each point.`,
      vars: { "--height": `${height}px` },
      onpointerdown: pointAt,
      onpointermove: pointAt,
      onkeydown: (event) => {
        const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
        if (!step) return;
        event.preventDefault();
        choose((chosen ?? points.length) + step);
      },
      // A finger leaves as soon as it has tapped, and the value must stay to be read.
      onpointerleave: ({ pointerType }) => pointerType === "mouse" && choose(null),
      onblur: () => choose(null),
    },
    plot,
    tip,
  );
  const plotWidth = () => element.clientWidth - MARGIN.left - MARGIN.right;

  function nearest(across) {
    const distance = (index) => Math.abs(x(points[index]) - across);
    return points.reduce((best, _, index) => (distance(index) < distance(best) ? index : best), 0);
  }

  function render() {
    const width = plotWidth();
    if (!points.length || width <= 0) return fill(plot);
    const extreme = (pick) => points.reduce((held, point) => pick(held, point.y), points[0].y);
    const levels = ticks(floor ?? extreme(Math.min), extreme(Math.max), height / 60);
    const [low, high, foot] = [levels[0], levels.at(-1), height - MARGIN.bottom];
    const [first, last] = [points[0], points.at(-1)];
    x = (point) =>
      MARGIN.left + (last.x > first.x ? (point.x - first.x) / (last.x - first.x) : 1) * width;
    y = (value) => foot - ((value - low) / (high - low)) * (foot - MARGIN.top);
    const line = (run) => `M${run.map((point) => `${x(point)},${y(point.y)}`).join("L")}`;
    const area = (run) => `${line(run)}V${foot}H${x(run[0])}Z`;
    const runs = unbrokenRuns(points);
    plot.replaceChildren(
      h(
        "svg",
        { width: element.clientWidth, height, "aria-hidden": "true" },
        levels.map((level) => [
          h("line.grid", { x1: MARGIN.left, x2: x(last), y1: y(level), y2: y(level) }),
          h("text", { x: MARGIN.left - 8, y: y(level) + 4, "text-anchor": "end" }, format(level)),
        ]),
        labelled(width).map((point) => {
          const anchor = point === last ? "end" : point === first ? "start" : "middle";
          return h("text", { x: x(point), y: height - 6, "text-anchor": anchor }, point.label);
        }),
        h("path.area", { d: runs.map(area).join("") }),
        h("path.line", { d: runs.map(line).join("") }),
        h("circle", { cx: x(last), cy: y(last.y), r: 4 }),
        marker,
      ),
    );
    choose(chosen);
  }

  /** The two ends, and as many points between them as have room for a label. */
  function labelled(width) {
    const [found, last] = [[points[0]], points.at(-1)];
    const room = width / Math.max(1, Math.floor(width / LABEL_WIDTH));
    for (const point of points) {
      const isClear = x(point) - x(found.at(-1)) >= room && x(last) - x(point) >= room * 0.8;
      if (isClear) found.push(point);
    }
    return [...new Set([...found, last])];
  }

  function choose(index) {
    chosen = index == null || !x ? null : Math.max(0, Math.min(points.length - 1, index));
    const point = points[chosen];
    if (!point) return [marker, tip].forEach((part) => fill(part));
    const at = x(point);
    fill(
      marker,
      h("line", { x1: at, x2: at, y1: MARGIN.top, y2: height - MARGIN.bottom }),
      h("circle", { cx: at, cy: y(point.y), r: 5 }),
    );
    fill(tip, h("b", format(point.y)), h("span", point.label), point.note && h("span", point.note));
    const left = at > element.clientWidth / 2 ? at - tip.offsetWidth - 12 : at + 12;
    tip.style.setProperty("left", `${Math.max(0, left)}px`);
  }

  function draw(nextPoints, nextFormat) {
    [points, format] = [nextPoints, nextFormat];
    render();
  }

  new ResizeObserver(render).observe(element);
  return { element, draw };
}

function unbrokenRuns(points) {
  const runs = [];
  for (const point of points) {
    if (point.followsGap || !runs.length) runs.push([]);
    runs.at(-1).push(point);
  }
  return runs;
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
