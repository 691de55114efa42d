// The overview: it loads each half by itself, and again each minute while it is seen.

import { coalesced, get } from "../api.js";
import { fill, h } from "../dom.js";
import { clock } from "../format.js";
import { listen } from "../live.js";
import { problem } from "../widgets.js";
import { activityCards } from "./activity.js";
import { hostCard } from "./hosts.js";

const REFRESH_MS = 60_000;
const PERIODS = { hour: "Hour", day: "Day", week: "Week", month: "Month" };
let period = "day";

/** A part of the page, with the function that loads it. Folds that were open stay so. */
function panel(load) {
  const element = h("div.stack", h("div.card.loading", "Loading…"));
  const folds = () => [...element.querySelectorAll("details")];
  const refresh = coalesced(async () => {
    element.ariaBusy = true;
    const content = await load().catch(problem);
    const open = folds().map((fold) => fold.open);
    fill(element, content);
    folds().forEach((fold, at) => (fold.open = open[at]));
    element.ariaBusy = false;
  });
  return { element, refresh };
}

function periodChoice(onchange) {
  const option = ([value, label]) =>
    h(
      "label",
      h("input", {
        type: "radio",
        name: "period",
        checked: value === period,
        onchange: () => onchange(value),
      }),
      label,
    );
  return h(
    "div.segments",
    { role: "radiogroup", "aria-label": "Period" },
    Object.entries(PERIODS).map(option),
  );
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
  const activity = panel(async () => activityCards(await get("activity", { period })));
  const refresh = () => [hosts, activity].forEach((each) => each.refresh());

  const timer = setInterval(() => {
    const inUse = [hosts, activity].some(({ element }) => element.contains(document.activeElement));
    if (!document.hidden && !inUse) refresh();
  }, REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  listen(({ type }) => ["status", "down"].includes(type) && hosts.refresh(), signal);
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
