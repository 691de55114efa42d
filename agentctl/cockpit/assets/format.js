const CLOCK = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

export const clock = (ts) => CLOCK.format(ts);
export const day = (ts) => DAY.format(ts);
export const number = (count) => count.toLocaleString();
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const duration = (ms) => (ms < 1000 ? `${ms} ms` : `${+(ms / 1000).toFixed(1)} s`);

const KINDS = { private_url: "URL", ip_address: "IP address" };
export const kind = (label) =>
  KINDS[label] ??
  label
    .toLowerCase()
    .replace(/^private_/, "")
    .replaceAll("_", " ");

const isToday = (ts) => new Date(ts).toDateString() === new Date().toDateString();
export const moment = (ts) => (isToday(ts) ? clock(ts) : `${day(ts)}, ${clock(ts)}`);
export const roughly = (ts) => (isToday(ts) ? clock(ts) : day(ts));
