// Where a message is written.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { iconButton, problem } from "../widgets.js";
import { draft, send, setDraft } from "./drafts.js";

const QUOTED = 300;

export class Composer {
  #failure = h("div");
  #field = h("textarea", { rows: 1, "aria-label": "Message", autocomplete: "off", spellcheck: "false" });
  #send = iconButton("send", "Send", () => this.#submit());
  #stop = iconButton("stop", "Stop the turn", () => this.abort());

  /** `chat` is an agent and a session. */
  constructor(chat, onsend, signal) {
    Object.assign(this, { chat, onsend });
    this.#showDraft();
    addEventListener("draftchange", () => this.#showDraft(), { signal });
    this.#field.addEventListener("input", () => setDraft(chat, this.#field.value));
    this.#field.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.#submit();
    });
    this.#send.classList.replace("quiet", "primary");
    this.element = h(
      "div.composer.column",
      this.#failure,
      h("div.field", this.#field, this.#stop, this.#send),
    );
  }

  setState({ working, stopped }) {
    if (!working && document.activeElement === this.#stop) this.#field.focus();
    this.#stop.hidden = !working;
    this.#field.placeholder = stopped ? `${this.chat.agent} is not running` : `Message ${this.chat.agent}`;
  }

  clearFailure() {
    fill(this.#failure);
  }

  quote(text) {
    const points = [...text.trim()];
    const excerpt = points.slice(0, QUOTED).join("") + (points.length > QUOTED ? "…" : "");
    this.#write(`${excerpt.replace(/^/gm, "> ")}\n\n${this.#field.value}`);
    this.#field.focus();
  }

  send(text) {
    this.onsend();
    this.#attempt(send(this.chat, text));
  }

  /** Ends the turn of that name, or else the one that is running. */
  abort(turn) {
    this.#attempt(post("abort", { ...this.chat, turn }));
  }

  #showDraft() {
    if (this.#field.value !== draft(this.chat)) this.#field.value = draft(this.chat);
  }

  #write(text) {
    setDraft(this.chat, text);
    this.#showDraft();
  }

  #submit() {
    const text = this.#field.value;
    if (!text.trim()) return;
    this.#write("");
    this.send(text);
  }

  #attempt(action) {
    this.clearFailure();
    action.catch((error) => fill(this.#failure, problem(error)));
  }
}
