// Plots over time: stacked bars for counts, and dots on lines for measures.

import { h, svg } from "../dom.js";
import { clock, day } from "../format.js";
import { fold, table } from "../widgets.js";

const DAY_MS = 86_400_000;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const percent = (share) => `${100 * share}%`;

/** A round number at or above `most`, whose half is whole. */
function ceiling(most) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return [10, 12, 16, 20, 30, 40, 60, 80, 100]
    .map((tenths) => (tenths * unit) / 10)
    .find((top) => top >= most && top % 2 === 0);
}

function bars(series, top, buckets) {
  const stacked = (at, count) => sum(series.slice(0, count).map(({ values }) => values[at]));
  const bar = (value, at, rank) => {
    const [x, width] = [(at + 0.14) / buckets, 0.72 / buckets].map(percent);
    return (
      value > 0 &&
      svg("rect", { x, width, y: percent(1 - stacked(at, rank + 1) / top), height: percent(value / top) })
    );
  };
  return series.map(({ values, colour }, rank) =>
    svg(
      "g",
      { class: colour },
      values.map((value, at) => bar(value, at, rank)),
    ),
  );
}

function lines(series, top, buckets) {
  const place = (values, at) => [(at + 0.5) / buckets, 1 - values[at] / top].map(percent);
  const point = (value, at, values) => {
    if (value === null) return null;
    const [[x2, y2], [x1, y1]] = [place(values, at), place(values, values[at - 1] == null ? at : at - 1)];
    return [svg("line", { x1, y1, x2, y2 }), svg("circle", { cx: x2, cy: y2, r: 2.5 })];
  };
  return series.map(({ values, colour }) => svg("g", { class: colour }, values.map(point)));
}

function axis(selector, labels) {
  const spans = labels.map((label) => h("span", label));
  return h(selector, { "aria-hidden": "true" }, spans);
}

function legend({ series, format, stacked }) {
  const key = ({ name, values, colour }) =>
    h("li", h(`span.swatch.${colour}`), name, stacked && h("span.muted", format(sum(values))));
  return h("ul.legend", series.map(key));
}

/** The buckets that have something, each with its time and one value for each series. */
function columnsOf({ series, stacked }, { edges }) {
  const column = (at) => {
    const values = series.map((each) => each.values[at]);
    const when = `${day(edges[at])}, ${clock(edges[at])}`;
    return { at, when, values, height: stacked ? sum(values) : Math.max(...values) };
  };
  return [...edges.slice(1).keys()].map(column).filter(({ height }) => height > 0);
}

function canvas({ title, series, format, stacked }, { edges }, columns) {
  const buckets = edges.length - 1;
  const top = ceiling(Math.max(...columns.map(({ height }) => height)));
  const tick = (at) => (edges.at(-1) - edges[0] > 2 * DAY_MS ? day : clock)(edges[at]);
  const rule = (y) => svg("line", { class: "grid", x1: 0, x2: "100%", y1: y, y2: y });
  const hover = ({ at, when, values }) => {
    const told = values.flatMap((value, rank) => (value ? `${series[rank].name}: ${format(value)}` : []));
    const place = { x: percent(at / buckets), width: percent(1 / buckets), height: "100%" };
    return svg("rect", { class: "hover", ...place }, svg("title", {}, [when, ...told].join("\n")));
  };
  const marks = [["0%", "50%", "100%"].map(rule), (stacked ? bars : lines)(series, top, buckets)];
  return h(
    "div.canvas",
    axis("div.scale", [top, top / 2, 0].map(format)),
    svg("svg", { role: "img", "aria-label": `${title}, over time` }, marks, columns.map(hover)),
    axis("div.times", [0, buckets / 2, buckets].map(tick)),
  );
}

/**
 * Each of `chart.series` has a `name`, `values` by bucket, and a `colour`, which is a class. The table
 * lists `chart.listed`, which may be more series than there are colours.
 */
export function plot(chart, period) {
  const { title, figure, series, listed = series, format, empty } = chart;
  const head = h("div.heading", h("h2", title), h("span.figure", figure));
  const columns = columnsOf(chart, period);
  if (!columns.length) return h("section.card.plot", head, h("p.nothing", empty));
  const rows = columns.map(({ when, at }) => [when, ...listed.map(({ values }) => format(values[at]))]);
  const figures = fold("As a table", table(title, ["From", ...listed.map(({ name }) => name)], rows));
  return h("section.card.plot", head, canvas(chart, period, columns), legend(chart), figures);
}
