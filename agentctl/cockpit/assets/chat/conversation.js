// Keeps a thread in step with one session: its history, its events and its side-log.

import { coalesced, get } from "../api.js";
import { counted } from "../format.js";
import { busy } from "../live.js";
import { Progress } from "./progress.js";
import { Records } from "./records.js";

const NEWEST = 50;

export class Conversation {
  #records = new Records();
  #progress = new Progress();
  #hasLog = false;
  /** Events that came while the history was being read. */
  #held;
  /** Whether the history was read during a turn, and so may lack or repeat a part of it. */
  #unsure = false;

  constructor(lane, thread, onerror) {
    Object.assign(this, { lane, thread, onerror });
  }

  get working() {
    return busy.get(this.lane.agent)?.has(this.lane.session) ?? false;
  }

  load = coalesced(async () => {
    this.#held = [];
    this.#loadLog();
    const history = await get("history", this.lane).catch(this.onerror);
    const held = this.#held;
    this.#held = undefined;
    if (history) this.#draw(history);
    this.#unsure = this.working || held.length > 0;
    held.forEach((event) => this.take(event));
    await this.thread.match(this.#records);
  });

  #draw({ entries, earlier }) {
    this.thread.clear();
    if (earlier) this.thread.remark(`The transcript on the host has ${counted(earlier, "earlier message")}.`);
    for (const entry of entries) this.thread.add(entry);
  }

  #loadLog = coalesced(async () => {
    try {
      const newest = this.#hasLog && (await get("pii-log", { ...this.lane, limit: NEWEST }));
      if (!newest || this.#records.add(newest) === NEWEST) this.#records.add(await get("pii-log", this.lane));
      this.#hasLog = true;
    } catch (error) {
      this.onerror(error);
    }
    await this.thread.match(this.#records);
  });

  /** An event of this session. */
  take(event) {
    if (this.#held) return this.#held.push(event);
    this.thread.add(event);
    if (event.type === "progress") this.#progress.update(event.state, this.thread.blockedOn);
    if (event.type === "turn_end") this.#progress.retire();
    if (event.type === "turn_end" && this.#unsure) return this.load();
    const logged =
      event.type === "progress" ? event.state !== "start" : ["tool_call", "turn_end"].includes(event.type);
    if (logged) this.#loadLog();
  }

  /** The agent, or the connection, has gone. */
  interrupt() {
    this.thread.add({ type: "turn_end" });
    this.#progress.retire();
  }
}
