// Small parts that several views share.

import { h, svg } from "./dom.js";

const ICONS = {
  eye: "M2 12c2.5-4.5 6-7 10-7s7.5 2.5 10 7c-2.5 4.5-6 7-10 7s-7.5-2.5-10-7zM12 9a3 3 0 1 0 0 6 3 3 0 0 0 0-6z",
  reply: "M9 6l-5 5 5 5M4 11h10a6 6 0 0 1 6 6v1",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M5 5h14v14H5z",
  plus: "M12 5v14M5 12h14",
  menu: "M4 7h16M4 12h16M4 17h16",
  chevron: "M9 6l6 6-6 6",
  chart: "M5 20v-8M12 20V4M19 20V9",
  list: "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5",
  shield: "M12 3l8 3v6c0 4-3 7.5-8 9-5-1.5-8-5-8-9V6z",
  theme: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 3v18M12 8h8M12 12h9M12 16h8",
  leave: "M10 4H5v16h5M15 8l4 4-4 4M19 12H9",
};

export function icon(name) {
  return svg(
    "svg",
    { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: ICONS[name] }),
  );
}

export function iconButton(name, label, onclick) {
  return h("button.quiet.square", { type: "button", title: label, "aria-label": label, onclick }, icon(name));
}

/** `tone` is good, warn, bad or plain. */
export function pill(text, tone = "plain") {
  return h(`span.pill.${tone}`, text);
}

/** The server's mark is left out: the icon and the tone say the same. */
export function badge({ badge, exposure }) {
  const tone = ["good", "warn", "warn"][exposure] ?? "plain";
  return pill([exposure === 0 && icon("shield"), badge.replace(/^\S+ /, "")], tone);
}

/** How much the gateway hides. Only "everything" is good news. */
export function coveragePill({ hides, label }) {
  return pill(label, hides === "everything" ? "good" : "warn");
}

/** The server writes commands between backticks. */
export function sentence(text) {
  return text.split("`").map((part, at) => (at % 2 ? h("code", part) : part));
}

export function problem(error) {
  return h("p.problem", { role: "alert" }, sentence(error.message));
}

export function table(label, headings, rows) {
  const head = h(
    "tr",
    headings.map((heading) => h("th", { scope: "col" }, heading)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      cells.map((cell, at) =>
        h("td", { "data-heading": typeof headings[at] === "string" && headings[at] }, cell),
      ),
    ),
  );
  const attributes = { tabindex: 0, role: "group", "aria-label": label };
  return h("div.scroll", attributes, h("table", h("thead", head), h("tbody", body)));
}

export function fold(summary, ...content) {
  return h("details.fold", h("summary", icon("chevron"), summary), content);
}
