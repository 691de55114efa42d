// The chat with one agent in one session.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { busy, listen } from "../live.js";
import { badge, icon, pill, problem } from "../widgets.js";
import { Composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { Thread } from "./thread.js";

function topBar(roster, { agent, session }, thread, signal) {
  const facts = h("div.facts");
  const drawFacts = () => {
    const about = roster.agents.find(({ name }) => name === agent);
    const bypass = roster.mode === "off" ? "Filter off" : about?.exempt && "Exempt from the filter";
    const filter = bypass ? pill(bypass, "warn") : pill("Filter on", "good");
    if (about?.stale) return fill(facts, pill("Runs earlier settings: restart it", "warn"));
    fill(
      facts,
      about && [
        h("span.muted", `${about.runtime} · ${about.provider} · ${about.model}`),
        badge(about),
        filter,
      ],
    );
  };
  drawFacts();
  addEventListener("rosterchange", drawFacts, { signal });
  const onclick = () => {
    all.ariaPressed = all.ariaPressed === "false";
    thread.revealAll(all.ariaPressed === "true");
  };
  const all = h("button", { "aria-pressed": "false", onclick }, icon("eye"), "Reveal all");
  return h("div.top", h("h1", agent, h("span.muted", ` / ${session}`)), facts, all);
}

export function chatView({ roster, agent, session, signal }) {
  const lane = { agent, session };
  const [failure, announcer] = [h("div.column"), h("div.unseen", { role: "status" })];
  const thread = new Thread(agent, (text) => composer.quote(text), signal);
  const conversation = new Conversation(lane, thread, (error) => void fill(failure, problem(error)));
  const composer = new Composer(lane, send, signal);
  const [activity, queue] = [h("p.activity"), h("div.queue")];
  /** Sent from here, and waiting for their turn. */
  const waiting = [];
  let missed = false;

  function drawState() {
    const { working } = conversation;
    composer.setState({ working, stopped: busy.get(agent) === null });
    activity.hidden = !working;
    fill(
      queue,
      waiting.map((text) => h("p.waiting", text)),
    );
  }

  function stopWaiting(text) {
    if (waiting.includes(text)) waiting.splice(waiting.indexOf(text), 1);
    drawState();
  }

  function send(text) {
    waiting.push(text);
    drawState();
    thread.follow();
    return post("send", { ...lane, text }).catch((error) => {
      stopWaiting(text);
      throw error;
    });
  }

  function onEvent(event) {
    if (event.type === "lost" || (event.type === "down" && event.agent === agent)) {
      [missed, waiting.length] = [true, 0];
      conversation.interrupt();
    } else if (event.agent !== agent) {
      return;
    } else if (event.type === "status" && missed) {
      missed = false;
      fill(failure);
      conversation.load();
    } else if (event.session === session) {
      conversation.take(event);
      if (event.type === "user") stopWaiting(event.text);
      if (event.type === "user") fill(failure);
      if (event.type === "turn_end") announcer.textContent = event.error ?? event.reply;
    }
    if (event.type !== "text") drawState();
  }

  fill(activity, h("span.dot.working"), `${agent} is working`);
  thread.foot.append(
    activity,
    queue,
    h(
      "p.empty",
      "No messages yet. You will see real values here, and the eye on a message shows what the provider saw.",
    ),
  );
  listen(onEvent, signal);
  drawState();
  thread.element.ariaBusy = true;
  conversation.load().then(() => (thread.element.ariaBusy = false));
  return h(
    "div.chat",
    topBar(roster, lane, thread, signal),
    thread.element,
    failure,
    composer.element,
    announcer,
  );
}
