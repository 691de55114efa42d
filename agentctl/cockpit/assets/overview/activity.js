// What the filter and the guards did in a period.

import { h } from "../dom.js";
import { counted, duration, kind, number } from "../format.js";
import { fold, pill, problem, table } from "../widgets.js";
import { plot } from "./plot.js";

const KINDS = 6;
const REASONS = { overload: "detector unavailable", size: "too large" };
const total = (series) =>
  number(series.flatMap(({ values }) => values).reduce((sum, value) => sum + value, 0));

/** The largest kinds, and the rest as one. */
function byKind(series) {
  const shown = series
    .slice(0, KINDS)
    .map(({ name, values }, at) => ({ name: kind(name), values, colour: `hue-${at}` }));
  const rest = series.slice(KINDS);
  if (!rest.length) return shown;
  const values = rest[0].values.map((_, at) => rest.reduce((sum, each) => sum + each.values[at], 0));
  return [...shown, { name: "other", values, colour: "hue-rest" }];
}

function plots(activity) {
  const { hidden, withheld, latency } = activity;
  const counts = { format: number, stacked: true };
  const reasons = withheld.map(({ name, values }) => ({
    name: REASONS[name] ?? name,
    values,
    colour: { overload: "hue-2", size: "hue-3" }[name] ?? "hue-rest",
  }));
  const median = latency[0].overall;
  return [
    {
      ...counts,
      title: "Hidden, by kind",
      figure: total(hidden),
      series: byKind(hidden),
      listed: hidden.map(({ name, values }) => ({ name: kind(name), values })),
      empty: "Nothing was hidden.",
    },
    {
      ...counts,
      title: "Withheld",
      figure: total(withheld),
      series: reasons,
      empty: "Nothing was withheld.",
    },
    {
      title: "Detector latency",
      figure: median && [duration(median), h("span.muted", " median")],
      series: latency.map((line, at) => ({ ...line, colour: `hue-${at}` })),
      format: duration,
      empty: "No detector pass was logged.",
    },
  ].map((settings) => plot(settings, activity));
}

function surfaceOf({ agent, tools, egress }) {
  const foreign = tools.filter((tool) => tool.foreign).length;
  const toolRow = ({ name, origin, source, reach, foreign }) => [
    h("code", name),
    pill(origin, foreign ? "warn" : "plain"),
    source,
    reach,
  ];
  const egressRow = ({ tool, host, calls, carried, blocked }) => [
    h("code", tool),
    host,
    ...[calls, carried, blocked].map(number),
  ];
  return fold(
    [
      h("strong", agent),
      h("span.muted", `${counted(tools.length, "tool")} · ${counted(egress.length, "destination")}`),
      foreign > 0 && pill(`${foreign} from the project or a flag`, "warn"),
    ],
    tools.length > 0 &&
      table(`Tools of ${agent}`, ["Tool", "Origin", "Supplied by", "Reach"], tools.map(toolRow)),
    egress.length > 0 &&
      table(
        `Egress of ${agent}`,
        ["Tool", "Destination", "Calls", "With hidden values", "Blocked"],
        egress.map(egressRow),
      ),
  );
}

function toolSurface({ surface }) {
  const recorded = surface.filter(({ tools, egress }) => tools.length || egress.length);
  const note = recorded.length
    ? "Destinations are those of tool calls. What a program fetches by itself is not seen."
    : "The guards have recorded no tools yet.";
  return h("section.card", h("h2", "Tool surface"), recorded.map(surfaceOf), h("p.muted", note));
}

export function activityCards(activity) {
  return [
    activity.errors.map((message) => problem({ message })),
    h("div.plots", plots(activity)),
    toolSurface(activity),
  ];
}
