// Below a chat's messages: what its running turn is waiting for, and the messages that wait for theirs.

import { fill, h } from "../dom.js";
import { listen, openCalls, runningTurn, turns } from "../live.js";
import { sentence } from "../widgets.js";
import { unfinished } from "./drafts.js";

/** A shorter silence is no news. */
const SILENT_SECONDS = 5;

const elapsed = (seconds) =>
  seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;

function describe({ agent, session }, provider, last, seconds) {
  const [call] = openCalls(agent, session);
  const wait = seconds >= SILENT_SECONDS ? ` (${elapsed(seconds)})` : "";
  if (last.type === "retry")
    return `Provider ${provider} failed: ${last.error} Retry ${last.attempt} of ${last.limit}${wait}`;
  if (last.type === "question") return `${agent} is waiting for a decision`;
  if (!wait || last.state === "start") return `${agent} is working`;
  return call
    ? `${agent} is running \`${call.name}\`${wait}`
    : `Waiting for provider ${provider} to answer${wait}`;
}

export function activityLine(chat, roster, signal) {
  const label = h("span");
  const element = h("p.activity", h("span.dot.working"), label);
  const draw = () => {
    const last = runningTurn(chat.agent, chat.session)?.events.at(-1);
    element.hidden = !last;
    if (!last) return;
    const { provider } = roster.agents.find(({ name }) => name === chat.agent) ?? {};
    const text = describe(chat, provider, last, Math.floor((Date.now() - last.seen) / 1000));
    if (label.textContent !== text) fill(label, sentence(text));
  };
  const timer = setInterval(draw, 1000);
  signal.addEventListener("abort", () => clearInterval(timer));
  listen(draw, signal);
  draw();
  return element;
}

/** Those that the agent has queued, from whoever, and those that this tab has sent and not heard of. */
export function queueOf(chat, cancel, signal) {
  const element = h("div.queue");
  let drawn;
  const draw = () => {
    const known = turns(chat.agent, chat.session);
    const unheard = unfinished(chat).filter(
      ({ turn, began }) => !began && !known.some(({ name }) => name === turn),
    );
    const waiting = [
      ...known.filter(({ running }) => !running),
      ...unheard.map(({ turn, text }) => ({ name: turn, text })),
    ];
    if (drawn === (drawn = waiting.map(({ name }) => name).join())) return;
    const row = ({ name, text }) =>
      h("div.waiting", h("p", text), h("button.quiet", { onclick: () => cancel(name) }, "Cancel"));
    fill(element, waiting.map(row));
  };
  listen(({ type }) => type !== "text" && draw(), signal);
  addEventListener("draftchange", draw, { signal });
  draw();
  return element;
}
