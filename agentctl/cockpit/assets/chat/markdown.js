// Ordinary Markdown, as DOM nodes. Markup in it stays text, and so do links and images: an address
// in a reply may hold restored values, and a browser connects to a link that is merely hovered.

import { h } from "../dom.js";
import { table } from "../widgets.js";

const MAX_DEPTH = 8;
const FENCE = /^ {0,3}(`{3,20}|~{3,20})[^`]*$/;
const HEADING = /^ {0,3}#{1,6} +/;
const RULE = /^ {0,3}(?:-{3,}|\*{3,}|_{3,}) *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( {0,3})(?:[-*+]|(\d{1,9})[.)]) {1,4}/;
const DIVIDER = /^(?=[^|]*\|)(?=[^-]*-)[ |:-]+$/;
// Each repeat is bounded, so that time stays linear in a text of unclosed marks.
const INLINE = new RegExp(
  [
    /\\(?<escaped>[\\`*_|~#[\]])/,
    /(?<ticks>`{1,2})(?<code>[^`].{0,499}?)\k<ticks>/,
    /\*\*(?<both>\*[^\s*][^*\n]{0,499}(?<!\s)\*)\*\*(?!\*)/,
    /\*\*(?<strong>[^\s*].{0,499}?)(?<!\s)\*\*(?!\*)/,
    /~~(?<del>[^\s~].{0,499}?)~~/,
    /(?<![\w*])(?<mark>[*_])(?<em>[^\s*_][^*_\n]{0,499})(?<!\s)\k<mark>(?!\w)/,
    /!?\[(?<label>[^[\]\n]{0,300})\]\((?<address>[^()\s]{1,2000})\)/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);

function inline(text, depth) {
  const nodes = [];
  let done = 0;
  for (const match of depth < MAX_DEPTH ? text.matchAll(INLINE) : []) {
    nodes.push(text.slice(done, match.index), marked(match.groups, depth + 1));
    done = match.index + match[0].length;
  }
  return [nodes, text.slice(done)];
}

function marked(found, depth) {
  if (found.escaped) return found.escaped;
  if (found.code) return h("code", found.code);
  if (found.address) return [inline(found.label, depth), " ", h("span.address", `(${found.address})`)];
  if (found.both) return h("strong", inline(found.both, depth));
  const tag = ["strong", "del", "em"].find((name) => found[name]);
  return h(tag, inline(found[tag], depth));
}

const cells = (line) =>
  line
    .trim()
    .replace(/^\||\|$/g, "")
    .split(/(?<!\\)\|/);

class Blocks {
  #at = 0;

  constructor(lines, depth) {
    Object.assign(this, { lines, depth });
  }

  all() {
    if (this.depth >= MAX_DEPTH) return [h("p", this.lines.join("\n"))];
    const nodes = [];
    while ((this.#take((line) => !line.trim()), this.#at < this.lines.length)) {
      nodes.push((this.#reader() ?? this.#paragraph).call(this));
    }
    return nodes;
  }

  /** The method for the block that begins at this line, unless it is a paragraph. */
  #reader() {
    const line = this.lines[this.#at];
    if (FENCE.test(line)) return this.#code;
    if (HEADING.test(line)) return this.#heading;
    if (RULE.test(line)) return this.#rule;
    if (QUOTE.test(line)) return this.#quote;
    if (ITEM.test(line)) return this.#list;
    if (line.includes("|") && DIVIDER.test(this.lines[this.#at + 1] ?? "")) return this.#table;
  }

  #next() {
    return this.lines[this.#at++];
  }

  #take(belongs) {
    const from = this.#at;
    while (this.#at < this.lines.length && belongs(this.lines[this.#at])) this.#at++;
    return this.lines.slice(from, this.#at);
  }

  #nested(lines) {
    return new Blocks(lines, this.depth + 1).all();
  }

  #paragraph() {
    const lines = this.#take((line) => line.trim() && !this.#reader());
    return h("p", inline(lines.join("\n"), this.depth));
  }

  #code() {
    const [, fence] = FENCE.exec(this.#next());
    const lines = this.#take((line) => !(line.trim().startsWith(fence) && /^[`~]+$/.test(line.trim())));
    this.#next();
    return h("pre", h("code", lines.join("\n")));
  }

  // No heading element: a reply must not rearrange the page's outline.
  #heading() {
    return h("p.heading", inline(this.#next().replace(HEADING, ""), this.depth));
  }

  #rule() {
    this.#next();
    return h("hr");
  }

  #quote() {
    const lines = this.#take((line) => QUOTE.test(line));
    return h("blockquote", this.#nested(lines.map((line) => line.replace(QUOTE, ""))));
  }

  #list() {
    const [, , start] = ITEM.exec(this.lines[this.#at]);
    const items = [];
    for (let item; (item = ITEM.exec(this.lines[this.#at] ?? "")) && !item[2] === !start;) {
      const [width, indent] = [item[0].length, " ".repeat(item[1].length + 2)];
      const first = this.#next().slice(width);
      const rest = this.#take((line) => !line.trim() || line.startsWith(indent));
      const margin = new RegExp(`^ {0,${width}}`);
      items.push(h("li", this.#nested([first, ...rest.map((line) => line.replace(margin, ""))])));
    }
    return h(start ? "ol" : "ul", { start }, items);
  }

  #table() {
    const [head, , ...rows] = this.#take((line) => line.includes("|"));
    const row = (line) => cells(line).map((cell) => inline(cell.trim(), this.depth));
    return table("Table", row(head), rows.map(row));
  }
}

export function markdown(text) {
  return new Blocks(text.split(/\r?\n/), 0).all();
}
