// Finds the side-log's record of each text in a chat. The same words can go out twice and fare
// differently, so a record belongs to one message: the last that had those words when it was written.

/** Stands for each character of a credential, which the log does not hold. */
const ANY = "\0";
const MAX_MASKED = 1 << 20;
const [OPENING, CLOSING] = ["<system-reminder>", "</system-reminder>"];
/** A runtime reports a tool's result and sends it at once, so the record can come first by this much. */
const RACE_MS = 500;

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

/** A chat's passages, found by what a record says of its original text. Each list is oldest first. */
class Passages {
  constructor(passages) {
    this.byText = Map.groupBy(passages, (passage) => (passage.bare ??= bare(passage.text)));
    this.byDigest = Map.groupBy(passages, ({ digest }) => digest);
  }

  of({ sha256, original }) {
    if (sha256) return this.byDigest.get(sha256) ?? [];
    if (!original.includes(ANY)) return this.byText.get(original) ?? [];
    const pattern = [...original];
    this.byLength ??= Map.groupBy(this.byText.keys(), (text) => [...text].length);
    const fits = (text) => [...text].every((point, at) => pattern[at] === ANY || pattern[at] === point);
    const texts = this.byLength.get(pattern.length)?.filter(fits) ?? [];
    return texts.flatMap((text) => this.byText.get(text)).sort((one, other) => one.ts - other.ts);
  }
}

const within = ({ turn }, { ts }) => turn.since <= ts && ts < turn.until;

/** The copy that went out with `record`. `taken` has the records of those that went out before. */
function sentWith(record, copies, taken) {
  const retried = record.key && copies.find((copy) => taken.get(copy)?.key === record.key);
  const untaken = copies.filter((copy) => !taken.has(copy) && within(copy, record));
  return (
    retried ||
    untaken.findLast(({ ts }) => ts <= record.ts) ||
    untaken.find(({ ts }) => ts <= record.ts + RACE_MS)
  );
}

export class Records {
  #seen = new Set();
  #sent = [];
  #replies = [];
  /** Results in which a guard masked a credential. The transcript has them as they were sent. */
  #stored = new Map();
  /** When the conversation was last sent with no filter. */
  unfiltered = 0;
  /** What people answered the guards, oldest first. */
  decisions = [];
  newest = 0;
  /** The log is too long to load whole, and nothing is known of what came before this time. */
  knownFrom = 0;

  add({ log, cut, decisions }) {
    this.decisions = decisions;
    if (cut) this.knownFrom = log[0]?.ts ?? Infinity;
    for (const record of log) {
      const id = `${record.ts} ${record.role} ${record.index} ${record.key} ${record.sha256} ${record.redacted}`;
      const parts = this.#seen.has(id) ? null : pieces(record);
      this.#seen.add(id);
      this.newest = Math.max(this.newest, record.ts);
      if (parts) this.#file({ ...record, parts, original: bare(parts.map(realOf).join("")) });
    }
  }

  #file(record) {
    if (record.role === "unfiltered") this.unfiltered = record.ts;
    else if (record.step) this.#stored.set(bare(record.redacted), record);
    else if (record.history ? record.withheld || !record.sha256 : !(record.sha256 || record.spans.length))
      return;
    else (record.role === "assistant" ? this.#replies : this.#sent).push(record);
  }

  /** Maps each passage to its record, if it has one. */
  async assign(passages) {
    const outbound = passages.filter((passage) => passage.outbound);
    if (this.#sent.some((record) => record.sha256))
      await Promise.all(outbound.map(async (passage) => (passage.digest ??= await sha256(passage.text))));
    const found = this.#ofSent(new Passages(outbound));
    for (const passage of outbound) found.set(passage, found.get(passage) ?? this.#stored.get(passage.bare));
    return new Map([...found, ...this.#ofReplies(new Passages(passages.filter((each) => !each.outbound)))]);
  }

  #ofSent(passages) {
    const found = new Map();
    for (const record of this.#sent) {
      const copies = passages.of(record);
      // History that is checked afresh can release a message that was withheld.
      const sent = record.history
        ? copies.filter((copy) => found.get(copy)?.withheld)
        : [sentWith(record, copies, found)];
      for (const copy of sent) if (copy) found.set(copy, record);
    }
    return found;
  }

  /** One reply can hold a text twice, and logs it once. */
  #ofReplies(passages) {
    const copiesOf = (record) => passages.of(record).filter((copy) => within(copy, record));
    return this.#replies.flatMap((record) => copiesOf(record).map((copy) => [copy, record]));
  }
}
