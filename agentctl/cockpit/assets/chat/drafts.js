// What a person has typed and no agent has taken yet: drafts, and messages that wait for their turn.
// They are kept in the tab's session storage, so they outlast a reload and end with the tab.

import { get, post } from "../api.js";
import { listen, turns } from "../live.js";

const KEY = "typed";
let typed = { drafts: {}, unfinished: [] };
/** The turns whose request to the cockpit has not returned. The agent may not know of them yet. */
const posting = new Set();

const keyOf = ({ agent, session }) => `${agent}/${session}`;

function save() {
  try {
    sessionStorage.setItem(KEY, JSON.stringify(typed));
  } catch {
    sessionStorage.removeItem(KEY); // past the browser's quota, it lasts only as long as the page
  }
}

export const draft = (chat) => typed.drafts[keyOf(chat)] ?? "";

export function setDraft(chat, text) {
  typed.drafts[keyOf(chat)] = text || undefined;
  save();
}

/** The messages sent from this tab whose turn has not ended. */
export const unfinished = (chat) => typed.unfinished.filter((message) => keyOf(message) === keyOf(chat));

/** A message that never ran returns to its chat's field. */
function finish(turn, ran) {
  const message = typed.unfinished.find((each) => each.turn === turn);
  if (!message) return;
  typed.unfinished = typed.unfinished.filter((each) => each !== message);
  setDraft(message, [draft(message), !ran && message.text].filter(Boolean).join("\n"));
  dispatchEvent(new Event("draftchange"));
}

/** Rejects if the agent did not get it. */
export async function send(chat, text) {
  const turn = crypto.randomUUID();
  typed.unfinished.push({ ...chat, turn, text });
  save();
  posting.add(turn);
  dispatchEvent(new Event("draftchange"));
  try {
    await post("send", { ...chat, turn, text });
  } catch (error) {
    finish(turn, false);
    throw error;
  } finally {
    posting.delete(turn);
  }
}

/** The page missed the end of these turns, so only the transcript can say whether they ran. */
async function recover(agent) {
  const alive = new Set([...posting, ...turns(agent).map(({ name }) => name)]);
  for (const { session, turn, text, since } of typed.unfinished.filter((each) => each.agent === agent)) {
    if (alive.has(turn)) continue;
    const { entries } = await get("history", { agent, session }).catch(() => ({ entries: [] }));
    const ran = (entry) => entry.type === "user" && entry.ts >= since && entry.text.trim() === text.trim();
    finish(turn, entries.some(ran));
  }
}

/** Keeps only what `roster`'s operator typed for the agents that they still have. */
export function restrictDrafts({ operator, agents }) {
  const allowed = (key) =>
    typed.operator === operator && agents.some(({ name }) => key.startsWith(`${name}/`));
  typed = {
    operator,
    drafts: Object.fromEntries(Object.entries(typed.drafts).filter(([key]) => allowed(key))),
    unfinished: typed.unfinished.filter((message) => allowed(keyOf(message))),
  };
  save();
}

export const forgetDrafts = () => sessionStorage.removeItem(KEY);

export function keepDrafts(roster) {
  typed = JSON.parse(sessionStorage.getItem(KEY)) ?? typed;
  restrictDrafts(roster);
  listen(({ type, agent, turn, ran, ts }) => {
    const message = turn && typed.unfinished.find((each) => each.turn === turn);
    if (message) {
      message.since ??= ts; // by the host's clock, as the transcript is
      message.began ||= type === "user";
      save();
    }
    if (type === "turn_end") finish(turn, ran);
    if (type === "status" || type === "down") recover(agent);
  });
}
