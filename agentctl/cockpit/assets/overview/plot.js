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

/** Each of `series` has a `name`, `values` by bucket, and a `colour`, which is a class. */
export function plot({ title, figure, series, format, stacked, empty }, { start, step, buckets }) {
  const head = h("div.heading", h("h2", title), h("span.figure", figure));
  const present = (value) => (stacked ? value > 0 : value !== null);
  const indexes = [...Array(buckets).keys()];
  const used = indexes.filter((at) => series.some(({ values }) => present(values[at])));
  if (!used.length) return h("section.card.plot", head, h("p.nothing", empty));

  const when = (at) => `${day(start + at * step)}, ${clock(start + at * step)}`;
  const tick = (at) => (step * buckets > DAY_MS ? day : clock)(start + at * step);
  const column = (at) => series.map(({ values }) => values[at]);
  const top = ceiling(Math.max(...used.map((at) => (stacked ? sum(column(at)) : Math.max(...column(at))))));
  const tip = (at) =>
    [
      when(at),
      ...series
        .filter(({ values }) => present(values[at]))
        .map(({ name, values }) => `${name}: ${format(values[at])}`),
    ].join("\n");
  const hover = (at) =>
    svg(
      "rect",
      { class: "hover", x: percent(at / buckets), width: percent(1 / buckets), height: "100%" },
      svg("title", {}, tip(at)),
    );
  const grid = [0, 0.5, 1]
    .map(percent)
    .map((y) => svg("line", { class: "grid", x1: 0, x2: "100%", y1: y, y2: y }));
  const drawing = svg(
    "svg",
    { role: "img", "aria-label": `${title}, over time` },
    grid,
    (stacked ? bars : lines)(series, top, buckets),
    used.map(hover),
  );
  const axis = (selector, labels) =>
    h(
      selector,
      { "aria-hidden": "true" },
      labels.map((label) => h("span", label)),
    );
  const key = ({ name, values, colour }) =>
    h("li", h(`span.swatch.${colour}`), name, stacked && h("span.muted", format(sum(values))));
  const rows = used.map((at) => [when(at), ...column(at).map((value) => format(value ?? 0))]);
  return h(
    "section.card.plot",
    head,
    h(
      "div.canvas",
      axis("div.scale", [top, top / 2, 0].map(format)),
      drawing,
      axis("div.times", [0, buckets / 2, buckets].map(tick)),
    ),
    h("ul.legend", series.map(key)),
    fold("As a table", table(title, ["From", ...series.map(({ name }) => name)], rows)),
  );
}
