// One message, tool call or tool result, with its eye control.

import { fill, h } from "../dom.js";
import { counted, moment } from "../format.js";
import { icon, iconButton } from "../widgets.js";
import { fields } from "./fields.js";
import { markdown } from "./markdown.js";
import { Passage } from "./reveal.js";

const EYE = "Show what the model provider saw";
const SHORT_LINES = 8;

export class Message {
  passages = [];
  #revealed = false;
  #eye;
  #fold;
  #note = h("span.note");
  #controls = h("span.controls");

  /** `speaker` is the agent's name, or the tool's. */
  constructor(entry, speaker, onreply) {
    this.ts = entry.ts;
    const [kind, name, body] = this.#parts(entry, speaker);
    const time = h("time", { datetime: new Date(this.ts).toISOString() }, moment(this.ts));
    if (kind === "user" || kind === "assistant") {
      this.#controls.append(iconButton("reply", "Reply", () => onreply(this.passages[0].text)));
    }
    this.element = h(`article.message.${kind}`, h("div.head", name, time, this.#note, this.#controls), body);
  }

  #parts(entry, speaker) {
    switch (entry.type) {
      case "user":
        return [
          "user",
          h("strong", entry.background ? "Background" : "You"),
          this.#passage("div.body", entry.text),
        ];
      case "tool_call": {
        const row = ([path, text]) => [h("dt", path), this.#passage("dd", text)];
        return [
          "call",
          this.#folding(speaker, "call", JSON.stringify(entry.input ?? "")),
          h("dl.body", fields(entry.input ?? {}).map(row)),
        ];
      }
      case "tool_result": {
        const what = `${entry.is_error ? "error" : "result"}, ${counted(entry.text.trimEnd().split("\n").length, "line")}`;
        return [
          entry.is_error ? "result.failed" : "result",
          this.#folding(speaker, what, entry.text),
          this.#passage("div.body", entry.text),
        ];
      }
      default:
        return ["assistant", h("strong", speaker), this.#passage("div.body.prose", entry.text, markdown)];
    }
  }

  #passage(selector, text, draw) {
    this.passages.push(new Passage(h(selector), text, this.ts, draw));
    return this.passages.at(-1).element;
  }

  #folding(tool, what, text) {
    const short = text.length < 100 * SHORT_LINES && text.split("\n").length <= SHORT_LINES;
    const onclick = () => (this.#fold.ariaExpanded = this.#fold.ariaExpanded === "false");
    this.#fold = h(
      "button.quiet.folding",
      { "aria-expanded": String(short), onclick },
      icon("chevron"),
      h("strong", tool),
      h("span", what),
    );
    return this.#fold;
  }

  /** For a reply that is still streaming. */
  setText(text) {
    this.passages[0].text = text;
    this.passages[0].show(this.#revealed);
  }

  /** `recordOf` gives a passage's record. A message with none has no eye. */
  match(recordOf) {
    const changed = this.passages.filter(
      (passage) => passage.record !== (passage.record = recordOf(passage)),
    );
    if (!changed.length) return;
    const records = this.passages.flatMap(({ record }) => record ?? []);
    const withheld = records.some((record) => record.withheld);
    fill(
      this.#note,
      withheld ? "withheld" : `${records.reduce((sum, { spans }) => sum + spans.length, 0)} hidden`,
    );
    this.#note.classList.toggle("withheld", withheld);
    this.#eye ??= this.#controls.insertBefore(
      iconButton("eye", EYE, () => this.#toggle()),
      this.#controls.firstChild,
    );
    this.reveal(this.#revealed);
  }

  #toggle() {
    this.reveal(!this.#revealed);
    if (this.#fold && this.#revealed) this.#fold.ariaExpanded = true;
  }

  reveal(revealed) {
    this.#revealed = revealed;
    if (!this.#eye) return;
    this.#eye.ariaPressed = revealed;
    this.element.classList.toggle("revealed", revealed);
    for (const passage of this.passages) passage.show(revealed);
  }
}
