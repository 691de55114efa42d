// Each host with its commit, drift, filter and agents.

import { h } from "../dom.js";
import { counted, moment } from "../format.js";
import { chatRoute } from "../routes.js";
import { badge, coveragePill, fold, pill, problem, sentence, table } from "../widgets.js";

const MODES = {
  local: "host service",
  "local-js": "in-process",
  external: "external detector",
};
const STATES = { running: "good", "not applied": "warn", activating: "warn" };

/** The worst thing on the host. `problems` come worst first. */
function headline({ problems: [worst] }) {
  return worst ? pill(worst.title, worst.tone) : pill("All is well", "good");
}

function problemLine({ tone, cause, next_step }) {
  return h(`p.remark.${tone}`, sentence(`${cause} ${next_step}`));
}

function facts({ commit, dirty, applied_at, pii_filter: filter, drift }) {
  const readiness = (state) =>
    state && h(/^(ready|active|installed)/.test(state) ? "span" : "span.fault", sentence(state));
  const rows = {
    "Applied commit": applied_at
      ? [
          h("code", commit?.slice(0, 10) ?? "none"),
          dirty && " with edits",
          h("span.muted", ` ${moment(new Date(applied_at))}`),
        ]
      : "never applied",
    Drift: drift && !drift.error && (drift.changes.length ? counted(drift.changes.length, "change") : "none"),
    Filter: h(filter.coverage.hides === "everything" ? "span" : "span.fault", filter.coverage.label),
    Model: MODES[filter.mode],
    Weights: readiness(filter.weights),
    Service: readiness(filter.service),
    Detector: readiness(filter.detector),
    Key: filter.key,
    "Custom entities": filter.entities,
  };
  return h(
    "dl.facts",
    Object.entries(rows).map(([name, value]) => value && h("div", h("dt", name), h("dd", value))),
  );
}

/** `local` has the agents of this host, whose bridges give their providers' live badges. */
function agentTable({ host, agents }, local) {
  const row = ({ name, state, runtime, provider, model }) => {
    const here = local.find((agent) => agent.name === name);
    return [
      here ? h("a", { href: chatRoute(name) }, name) : name,
      pill(state, STATES[state] ?? "bad"),
      here && (here.stale ? pill("Restart it", "warn") : badge(here)),
      here && !here.stale && coveragePill(here.coverage),
      runtime,
      h("span.whole", model),
      provider,
    ];
  };
  if (!agents.length) return h("p.muted", "No agents.");
  return table(
    `Agents on ${host}`,
    ["Agent", "Health", "Privacy", "Filter", "Runtime", "Model", "Provider"],
    agents.map(row),
  );
}

function changes({ changes }) {
  const rows = changes.map(({ action, name, reason }) => [action, h("code", name), reason]);
  return (
    rows.length > 0 && fold("What apply would change", table("Changes", ["Action", "What", "Why"], rows))
  );
}

export function hostCard(host, roster) {
  const card = (state, ...content) => h("section.card", h("div.heading", h("h2", host.host), state), content);
  if (host.error) return card(pill("No answer", "bad"), problem({ message: host.error }));
  if (host.unasked)
    return card(pill("Not asked"), h("p.muted", `Agents: ${host.agents.join(", ") || "none"}`));
  return card(
    headline(host),
    host.problems.map(problemLine),
    facts(host),
    agentTable(host, host.host === roster.host ? roster.agents : []),
    host.remarks.map((note) => h("p.muted", sentence(note))),
    host.drift && changes(host.drift),
  );
}
