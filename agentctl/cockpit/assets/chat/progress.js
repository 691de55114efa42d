// The bar under the message that a turn is blocked on, while the detector works.

import { h } from "../dom.js";

const AMBER_MS = 4000;
/** For an agent that died in a burst and left no sign. */
const BACKSTOP_MS = 5 * 60_000;

export class Progress {
  #label = h("span");
  #element = h("div.progress", { role: "status" }, h("span.track", h("span")), this.#label);
  /** Delegated tasks can each be in a pass. Together they are one burst. */
  #passes = 0;
  #timer;

  get #amber() {
    return this.#element.classList.contains("withheld");
  }

  update(state, under) {
    this.#passes = Math.max(0, this.#passes + (state === "start" ? 1 : -1));
    if (state === "withheld") this.#show(under, true, AMBER_MS);
    else if (!this.#amber) this.#settle(under);
  }

  /** The turn has ended. Amber stays its few seconds, or a quick reply would hide it. */
  retire() {
    this.#passes = 0;
    if (!this.#amber) this.#remove();
  }

  #settle(under) {
    if (this.#passes) this.#show(under, false, BACKSTOP_MS);
    else this.#remove();
  }

  #show(under, amber, lasting) {
    this.#element.classList.toggle("withheld", amber);
    this.#label.textContent = amber ? "content withheld — detector unavailable" : "redacting…";
    if (this.#element.parentNode !== under()) under().append(this.#element);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => (amber ? this.#settle(under) : this.retire()), lasting);
  }

  #remove() {
    clearTimeout(this.#timer);
    this.#element.classList.remove("withheld");
    this.#element.remove();
  }
}
