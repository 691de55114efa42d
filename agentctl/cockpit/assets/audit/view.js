// The audit: a filter, the totals of what it selects, and the events a page at a time.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { panel } from "../panel.js";
import { eventTable, totalCards } from "./events.js";

const DAY_MS = 86_400_000;
const KINDS = {
  request: "Requests",
  block: "Blocked calls",
  guard: "Guards' decisions",
  refusal: "Requests not sent",
  network: "Network refusals",
  failed_turn: "Failed turns",
  apply: "Applies",
  erasure: "Erasures",
};

/** As a `datetime-local` field has it. */
const localTime = (ts) => new Date(ts - new Date(ts).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

/** Outlasts a visit to another view. */
const chosen = { since: localTime(Date.now() - DAY_MS), until: "", agent: "", provider: "", kind: "" };

function query() {
  const given = Object.entries(chosen).filter(([, value]) => value);
  const sent = ([name, value]) => [
    name,
    ["since", "until"].includes(name) ? new Date(value).toISOString() : value,
  ];
  return Object.fromEntries(given.map(sent));
}

function options(name, labels) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen[name] }, label);
  return [["", "All"], ...labels].map(option);
}

const named = (names) => [...new Set(names)].filter(Boolean).map((name) => [name, name]);

export function auditView({ roster }) {
  /** Where each page after the first starts. */
  let cursors = [];
  const download = h("a.button", { download: "audit.csv" }, "Export CSV");
  const providers = h("select", { name: "provider" });
  const offerProviders = (seen) => {
    const known = [chosen.provider, ...roster.agents.map(({ provider }) => provider), ...seen];
    fill(providers, options("provider", named(known).sort()));
  };

  const totals = panel(async () => {
    const found = await get("audit-totals", query());
    offerProviders(found.providers);
    return totalCards(found);
  });
  const events = panel(async () => {
    const found = await get("audit", { ...query(), before: cursors.at(-1) ?? "" });
    const turnTo = (pages) => ((cursors = pages), events.refresh());
    const pager = h(
      "div.pager",
      h("button", { disabled: !cursors.length, onclick: () => turnTo(cursors.slice(0, -1)) }, "Newer"),
      h("span.muted", `Page ${cursors.length + 1}`),
      h("button", { disabled: !found.next, onclick: () => turnTo([...cursors, found.next]) }, "Older"),
    );
    return h("section.card.listed", eventTable(found, roster), pager);
  });

  function refresh() {
    cursors = [];
    download.href = `/api/audit.csv?${new URLSearchParams(query())}`;
    totals.refresh();
    events.refresh();
  }

  const time = (name) => h("input", { type: "datetime-local", name, value: chosen[name] });
  const filters = h(
    "div.filters",
    { onchange: ({ target }) => ((chosen[target.name] = target.value), refresh()) },
    Object.entries({
      From: time("since"),
      Until: time("until"),
      Agent: h("select", { name: "agent" }, options("agent", named(roster.agents.map(({ name }) => name)))),
      Provider: providers,
      Kind: h("select", { name: "kind" }, options("kind", Object.entries(KINDS))),
    }).map(([label, control]) => h("label", h("span.muted", label), control)),
  );
  offerProviders([]);
  refresh();
  return h(
    "div.page",
    h(
      "div.title",
      h(
        "div",
        h("h1", "Audit"),
        h("p.muted", `What left ${roster.host}, what was stopped, and who changed what.`),
      ),
      download,
      h("button", { onclick: refresh }, "Refresh"),
    ),
    filters,
    totals.element,
    events.element,
  );
}
