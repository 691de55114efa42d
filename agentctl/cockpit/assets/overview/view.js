// The overview: it loads each half by itself, and again each minute while it is seen.

import { get } from "../api.js";
import { h } from "../dom.js";
import { clock } from "../format.js";
import { listen } from "../live.js";
import { panel } from "../panel.js";
import { activityCards } from "./activity.js";
import { hostCard } from "./hosts.js";

const REFRESH_MS = 60_000;
const [DAYS, HOURS, MINUTES] = [2, 3, 4]; // their places among the arguments of `Date`
const PERIODS = {
  Hour: { unit: MINUTES, step: 2, buckets: 30 },
  Day: { unit: HOURS, step: 1, buckets: 24 },
  Week: { unit: HOURS, step: 6, buckets: 28 },
  Month: { unit: DAYS, step: 1, buckets: 30 },
};
let period = "Day";

/** The times that bound each bucket of a period, by the viewer's own calendar. The last holds the present. */
function edgesOf({ unit, step, buckets }) {
  const now = new Date();
  const parts = [now.getFullYear(), now.getMonth(), now.getDate(), now.getHours(), now.getMinutes()];
  const start = parts[unit] - (parts[unit] % step) - (buckets - 1) * step;
  const edge = (at) => new Date(...parts.slice(0, unit), start + at * step).getTime();
  return Array.from({ length: buckets + 1 }, (_, at) => edge(at));
}

function periodChoice(onchange) {
  const option = (value) =>
    h(
      "label",
      h("input", {
        type: "radio",
        name: "period",
        checked: value === period,
        onchange: () => onchange(value),
      }),
      value,
    );
  return h("div.segments", { role: "radiogroup", "aria-label": "Period" }, Object.keys(PERIODS).map(option));
}

export function overviewView({ roster, signal }) {
  const updated = h("p.muted");
  let fleet = false;
  const askAll = h(
    "button",
    { hidden: true, onclick: () => ((fleet = true), hosts.refresh()) },
    "Ask all hosts",
  );
  const hosts = panel(async () => {
    const found = await get("hosts", { fleet });
    askAll.hidden = fleet || found.length < 2;
    updated.textContent = `As of ${clock(Date.now())}`;
    return found.map((host) => hostCard(host, roster));
  });
  const activity = panel(async () =>
    activityCards(await get("activity", { edges: edgesOf(PERIODS[period]) })),
  );
  const refresh = () => [hosts, activity].forEach((each) => each.refresh());

  const timer = setInterval(() => document.hidden || refresh(), REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal });
  listen(({ type }) => ["status", "down"].includes(type) && hosts.refresh(), signal);
  listen(({ type }) => type === "connected" && refresh(), signal);
  refresh();

  const choice = periodChoice((value) => ((period = value), activity.refresh()));
  return h(
    "div.page",
    h(
      "div.title",
      h("div", h("h1", "Overview"), updated),
      askAll,
      h("button", { onclick: refresh }, "Refresh"),
    ),
    hosts.element,
    h("div.title", h("p.caption", `Activity on ${roster.host}`), choice),
    activity.element,
  );
}
