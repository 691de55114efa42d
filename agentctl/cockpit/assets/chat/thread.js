// The messages of one session, drawn from its history and its events alike.

import { h } from "../dom.js";
import { sentence } from "../widgets.js";
import { Message } from "./message.js";

const NEAR_THE_END = 60;
/** The browser checks at each frame which batches are in sight. To check each message costs too much. */
const BATCH = 20;

export class Thread {
  #list = h("div.messages");
  #foot = h("div.foot");
  #content = h("div.column", this.#list, this.#foot);
  element = h("div.thread", { tabindex: 0, role: "region", "aria-label": "Messages" }, this.#content);
  #messages = [];
  #tools = new Map();
  #streaming;
  #blocking;
  #revealed = false;
  #following = true;

  constructor(agent, onreply, signal) {
    Object.assign(this, { agent, onreply });
    let top = 0;
    this.element.addEventListener("scroll", () => {
      const { scrollTop, scrollHeight, clientHeight } = this.element;
      // The end also moves away when messages grow, and only the reader's own scrolling lets go of it.
      if (scrollHeight - scrollTop - clientHeight < NEAR_THE_END) this.#following = true;
      else if (scrollTop < top) this.#following = false;
      top = scrollTop;
    });
    this.#list.addEventListener(
      "click",
      ({ target }) => target.closest(".folding, [aria-pressed]") && (this.#following = false),
    );
    const growth = new ResizeObserver(() => this.#following && this.follow());
    growth.observe(this.#content);
    growth.observe(this.element);
    signal.addEventListener("abort", () => growth.disconnect());
  }

  /** Below the messages. */
  get foot() {
    return this.#foot;
  }

  /** The element of the last text that the provider has yet to get. */
  blockedOn = () => this.#blocking?.element ?? this.#foot;

  follow() {
    this.#following = true;
    this.element.scrollTop = this.element.scrollHeight;
  }

  clear() {
    this.#list.replaceChildren();
    this.#messages = [];
    this.#streaming = this.#blocking = undefined;
  }

  remark(text, tone = "plain") {
    this.#place(h(`p.remark.${tone}`, sentence(text)));
  }

  add(entry) {
    switch (entry.type) {
      case "text":
        return this.#stream(entry);
      case "message_end":
        return this.#streaming ? this.#endStream(entry.text) : this.#append(entry, this.agent);
      case "tool_call":
        this.#tools.set(entry.id, entry.name);
        return this.#append(entry, entry.name);
      case "user":
      case "tool_result":
        return (this.#blocking = this.#append(entry, this.#tools.get(entry.id) ?? "tool"));
      case "notice":
        return this.remark(entry.text);
      case "turn_end":
        if (this.#streaming) this.#endStream(this.#streaming.text);
        if (entry.error) this.remark(`The turn ended early: ${entry.error}`, "bad");
    }
  }

  #append(entry, speaker) {
    const message = new Message(entry, speaker, this.onreply);
    message.reveal(this.#revealed);
    this.#messages.push(message);
    this.#place(message.element);
    return message;
  }

  #place(element) {
    const last = this.#list.lastChild;
    (last?.childElementCount < BATCH ? last : this.#list.appendChild(h("div.batch"))).append(element);
  }

  /** Drawn once a frame, however many pieces arrive. */
  #stream(piece) {
    this.#streaming ??= { message: this.#append({ ...piece, text: "" }, this.agent), text: "" };
    const reply = this.#streaming;
    reply.text += piece.text;
    reply.frame ||= requestAnimationFrame(() => {
      reply.frame = 0;
      reply.message.setText(reply.text);
    });
  }

  #endStream(text) {
    cancelAnimationFrame(this.#streaming.frame);
    this.#streaming.message.setText(text);
    this.#streaming = undefined;
  }

  async match(records) {
    const withheld = await records.withheld(this.#messages.flatMap(({ passages }) => passages));
    for (const message of this.#messages) {
      if (message !== this.#streaming?.message)
        message.match((passage) => withheld.get(passage) ?? records.find(passage.text));
    }
  }

  revealAll(revealed) {
    this.#revealed = revealed;
    for (const message of this.#messages) message.reveal(revealed);
  }
}
