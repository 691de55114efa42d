// Try a text against the applied rules.

import { post } from "./api.js";
import { strip } from "./chat/reveal.js";
import { fill, h } from "./dom.js";
import { counted, kind } from "./format.js";
import { fold, pill, problem, sentence } from "./widgets.js";

const LAYERS = {
  model: "model",
  rule: "rule",
  credential: "credential rule",
  entity: "entity list",
  known: "seen earlier in the text",
};
const LISTED = 200;
/** Outlasts a visit to another view. It is stored nowhere. */
const kept = { text: "", agent: undefined };

function wire(text, hidden) {
  const points = [...text];
  const between = (at, end) => points.slice(hidden[at - 1]?.end ?? 0, end).join("");
  const marked = hidden.map(({ start, placeholder, value }, at) => [
    between(at, start),
    strip(placeholder, value, at),
  ]);
  return h("div.wire", marked, between(hidden.length));
}

function remedy({ allow, layer }) {
  if (!allow)
    return h("p", sentence("Take it out of `pii-filter/custom-entities.yaml`, then run `agentctl apply`."));
  return [
    h("p", sentence("Merge this into `agents.yaml`, commit it, and run `agentctl apply`.")),
    h("pre", allow),
    layer === "credential" && h("p.muted", "Only if it is no real credential: the ledger is kept in git."),
  ];
}

function finding(found) {
  const { value, layer, rule, placeholder } = found;
  const origin = h("span.origin", pill(LAYERS[layer] ?? layer), rule && rule !== layer && h("code", rule));
  return h(
    "li",
    h(
      "div.found",
      h("span.value", value),
      h("span.muted", placeholder ? kind(found.kind) : "allowed, so it stays visible"),
      origin,
    ),
    placeholder && fold("A false alarm?", remedy(found)),
  );
}

function outcome(text, { coverage, findings }) {
  const hidden = findings.filter(({ placeholder }) => placeholder);
  const cut = findings.length > LISTED && h("p.muted", `The first ${LISTED} are listed.`);
  return [
    coverage.cause ? h("p.remark.warn", sentence(`${coverage.cause} ${coverage.next_step}`)) : null,
    h("section.card", h("h2", "What a provider would see"), wire(text, hidden)),
    h(
      "section.card",
      h("h2", hidden.length ? `${counted(hidden.length, "value")} hidden` : "Nothing is hidden"),
      h("ul.findings", findings.slice(0, LISTED).map(finding)),
      cut,
    ),
  ];
}

export function trialView({ roster }) {
  const [result, state] = [h("div.stack"), h("span.muted", { role: "status" })];
  const onkeydown = ({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && check();
  const field = h("textarea", {
    rows: 7,
    "aria-label": "Text to try",
    placeholder: "Paste a message, a log or a file",
    autocomplete: "off",
    spellcheck: "false",
    onkeydown,
    oninput: () => (kept.text = field.value),
  });
  field.value = kept.text;
  const sender = h(
    "select",
    {
      "aria-label": "As sent by",
      hidden: roster.agents.length < 2,
      onchange: () => (kept.agent = sender.value),
    },
    roster.agents.map(({ name }) =>
      h("option", { value: name, selected: name === kept.agent }, `As sent by ${name}`),
    ),
  );

  async function check() {
    const text = field.value;
    state.textContent = "Checking…";
    fill(
      result,
      await post("try", { text, agent: sender.value }).then((found) => outcome(text, found), problem),
    );
    state.textContent = "";
  }

  const actions = h(
    "div.actions",
    sender,
    state,
    h("kbd", "Ctrl+Enter"),
    h("button.primary", { onclick: check }, "Check"),
  );
  const about = h(
    "p.muted",
    "It runs through the applied rules and detector. Nothing is stored, or sent to a provider.",
  );
  return h(
    "div.page.narrow",
    h("div.title", h("div", h("h1", "Try a text"), about)),
    h("div.trial.field", field, actions),
    result,
  );
}
