// Where a message is written. A draft lasts while the page is open, and is stored nowhere.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { iconButton, problem } from "../widgets.js";

const QUOTED = 300;
const drafts = new Map();

export class Composer {
  #failure = h("div");
  #field = h("textarea", { rows: 1, "aria-label": "Message", autocomplete: "off", spellcheck: "false" });
  #send = iconButton("send", "Send", () => this.#submit());
  #stop = iconButton("stop", "Stop the turn", () => this.#attempt(post("abort", this.lane)));

  /** `send` takes a text, and rejects if the agent did not get it. */
  constructor(lane, send, signal) {
    Object.assign(this, { lane, send });
    const key = `${lane.agent}/${lane.session}`;
    this.#field.value = drafts.get(key) ?? "";
    signal.addEventListener("abort", () => drafts.set(key, this.#field.value));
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
    this.#field.placeholder = stopped ? `${this.lane.agent} is not running` : `Message ${this.lane.agent}`;
  }

  quote(text) {
    const points = [...text.trim()];
    const excerpt = points.slice(0, QUOTED).join("") + (points.length > QUOTED ? "…" : "");
    this.#field.value = `${excerpt.replace(/^/gm, "> ")}\n\n${this.#field.value}`;
    this.#field.focus();
  }

  async #submit() {
    const text = this.#field.value;
    if (!text.trim()) return;
    this.#field.value = "";
    if (!(await this.#attempt(this.send(text))))
      this.#field.value = [text, this.#field.value].filter(Boolean).join("\n");
  }

  async #attempt(action) {
    fill(this.#failure);
    try {
      await action;
      return true;
    } catch (error) {
      fill(this.#failure, problem(error));
      return false;
    }
  }
}
