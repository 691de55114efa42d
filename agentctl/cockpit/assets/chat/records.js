// Finds the side-log's record of a text. The key is the original, rebuilt from the record by offset.

/** Stands for each character of a credential, which the log does not hold. */
const ANY = "\0";
const MAX_MASKED = 1 << 20;
const [OPENING, CLOSING] = ["<system-reminder>", "</system-reminder>"];

/** The wire text as strings and spans in turn, or null if a span is malformed or overlaps another. */
export function pieces({ redacted, spans }) {
  if (typeof redacted !== "string" || !Array.isArray(spans)) return null;
  const found = [];
  let done = 0;
  for (const span of spans) {
    const { start, end, placeholder, real } = span ?? {};
    const placed = Number.isInteger(start) && Number.isInteger(end) && done <= start && start < end;
    if (!placed || end > redacted.length || typeof real !== "string") return null;
    if (redacted.slice(start, end) !== placeholder) return null;
    found.push(redacted.slice(done, start), span);
    done = end;
  }
  return [...found, redacted.slice(done)];
}

function realOf(piece) {
  if (typeof piece === "string") return piece;
  if (!piece.masked) return piece.real;
  const [, known = "", length = 0] = /^(.{0,4})… \((\d+) chars\)$/su.exec(piece.real) ?? [];
  return known + ANY.repeat(Math.min(Math.max(length - [...known].length, 0), MAX_MASKED));
}

/** Claude Code adds reminders and line ends to a text on its way out. */
function bare(text) {
  const [first, ...rest] = text.split(OPENING);
  const after = (part) =>
    part.includes(CLOSING) ? part.slice(part.indexOf(CLOSING) + CLOSING.length) : OPENING + part;
  return (first + rest.map(after).join("")).trim();
}

async function sha256(text) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return [...new Uint8Array(digest)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

export class Records {
  #seen = new Set();
  #exact = new Map();
  /** By length in code points. */
  #masked = new Map();
  /** Results in which a guard masked a credential. The transcript has them as they were sent. */
  #stored = new Map();
  #withheld = [];
  #digests = new Map();

  /** Takes records, oldest first, and returns how many of them are new. */
  add(records) {
    const before = this.#seen.size;
    for (const record of records) {
      const id = `${record.ts} ${record.index} ${record.sha256} ${record.redacted}`;
      const parts = this.#seen.has(id) ? null : pieces(record);
      this.#seen.add(id);
      if (parts) this.#index({ ...record, parts });
    }
    return this.#seen.size - before;
  }

  #index(record) {
    if (record.withheld && record.sha256) return this.#withheld.push(record);
    if (!record.spans.length) return;
    if (record.step) return this.#stored.set(bare(record.redacted), record);
    const original = record.parts.map(realOf).join("");
    if (!record.spans.some((span) => span.masked))
      return this.#exact.set(original, record).set(bare(original), record);
    const pattern = [...bare(original)];
    this.#masked.set(pattern.length, [{ pattern, record }, ...(this.#masked.get(pattern.length) ?? [])]);
  }

  find(text) {
    const key = bare(text);
    return this.#exact.get(text) ?? this.#exact.get(key) ?? this.#findMasked(key) ?? this.#stored.get(key);
  }

  #findMasked(text) {
    const points = this.#masked.size ? [...text] : [];
    const fits = ({ pattern }) => pattern.every((point, at) => point === ANY || point === points[at]);
    return this.#masked.get(points.length)?.find(fits)?.record;
  }

  /** Maps each of `passages` that was withheld to its record. A later copy of the text may have passed. */
  async withheld(passages) {
    if (!this.#withheld.length) return new Map();
    const unknown = [...new Set(passages.map(({ text }) => text))].filter((text) => !this.#digests.has(text));
    await Promise.all(unknown.map(async (text) => this.#digests.set(text, await sha256(text))));
    const copies = Map.groupBy(passages, ({ text }) => this.#digests.get(text));
    const copyFor = ({ sha256, ts }) => copies.get(sha256)?.findLast((copy, at) => copy.ts <= ts || !at);
    return new Map(this.#withheld.map((record) => [copyFor(record), record]));
  }
}
