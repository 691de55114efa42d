// The views, the agents with their health, and the sessions of the agent that is open.

import { coalesced, get, post } from "./api.js";
import { forgetDrafts } from "./chat/drafts.js";
import { fill, h } from "./dom.js";
import { roughly } from "./format.js";
import { health, listen, turns } from "./live.js";
import { chatRoute, currentRoute } from "./routes.js";
import { switchTheme } from "./theme.js";
import { icon, iconButton, problem } from "./widgets.js";

function link(href, current, ...content) {
  return h("a", { href, "aria-current": current && "page" }, content);
}

function newSession(agent) {
  const stamp = new Date().toISOString().replace(/\D/g, "");
  location.hash = chatRoute(agent, `chat-${stamp.slice(0, 8)}-${stamp.slice(8, 14)}`);
}

export class Sidebar {
  #roster;
  #sessions = new Map();
  #list = h("nav", { "aria-label": "Views, agents and sessions" });
  #menu = iconButton("menu", "Menu", () => this.#expand(!this.element.classList.contains("open")));

  constructor(roster) {
    this.#roster = roster;
    this.#menu.classList.add("menu");
    const failure = h("div.failure");
    const signOut = () =>
      post("sign-out").then(
        () => (forgetDrafts(), location.reload()),
        ({ message }) => fill(failure, problem({ message: `You are still signed in. ${message}` })),
      );
    this.element = h(
      "header.sidebar",
      { onkeydown: ({ key }) => key === "Escape" && this.#expand(false) },
      h(
        "div.brand",
        h("img", { src: "/assets/icon.svg", alt: "" }),
        h("strong", "agentctl"),
        h("span.muted", roster.host),
        this.#menu,
      ),
      this.#list,
      failure,
      h(
        "div.account",
        h("span.muted", roster.operator ?? "All agents"),
        iconButton("theme", "Switch between light and dark", switchTheme),
        iconButton("leave", "Sign out", signOut),
      ),
    );
    addEventListener("rosterchange", () => this.draw());
    listen(({ type, agent }) => {
      if (["status", "down", "lost", "queued", "user", "turn_end"].includes(type)) this.draw();
      if (["status", "turn_end"].includes(type) && agent === currentRoute().agent) this.#loadSessions();
    });
  }

  navigated() {
    this.#expand(false);
    this.draw();
    this.#loadSessions();
  }

  #expand(open) {
    this.element.classList.toggle("open", open);
    this.#menu.ariaExpanded = open;
  }

  #loadSessions = coalesced(async () => {
    const { view, agent } = currentRoute();
    if (view !== "chat") return;
    const kept = this.#sessions.get(agent);
    this.#sessions.set(agent, await get("sessions", { agent }).catch((error) => kept ?? error));
    this.draw();
  });

  /** Links that are replaced would lose the focus, or a click that has begun. */
  draw() {
    const fresh = fill(this.#list.cloneNode(), this.#links(currentRoute()));
    if (fresh.isEqualNode(this.#list)) return;
    const name = (element) => element.getAttribute("href") ?? element.title;
    const focused = this.#list.contains(document.activeElement) && name(document.activeElement);
    fill(this.#list, [...fresh.children]);
    [...this.#list.querySelectorAll("a, button")].find((item) => name(item) === focused)?.focus();
  }

  #links(route) {
    const agents = this.#roster.agents.map(({ name }) => this.#agent(name, route));
    return [
      link("#/overview", route.view === "overview", icon("chart"), "Overview"),
      link("#/audit", route.view === "audit", icon("list"), "Audit"),
      link("#/try", route.view === "try", icon("search"), "Try a text"),
      h("p.caption", "Agents"),
      agents.length ? h("ul", agents) : h("p.muted.none", "None on this host."),
    ];
  }

  #agent(name, route) {
    const [state, open] = [health(name), route.view === "chat" && route.agent === name];
    const head = link(
      `#/chat/${name}`,
      false,
      h(`span.dot.${state}`),
      h("span.name", name),
      h("span.aside", state),
    );
    return h("li", head, open && this.#sessionsOf(route));
  }

  #sessionsOf({ agent, session }) {
    const loaded = this.#sessions.get(agent) ?? [];
    const known = loaded instanceof Error ? [] : loaded;
    const busy = new Set(turns(agent).map((turn) => turn.session));
    const unsaved = [...new Set([session, ...busy])].filter(
      (name) => !known.some((each) => each.name === name),
    );
    const row = ({ name, title, ts }) => {
      const label = h("span.name", { title: name }, (name.startsWith("chat-") && title) || name);
      const aside = busy.has(name) ? "working" : ts && roughly(ts);
      return h("li", link(chatRoute(agent, name), name === session, label, h("span.aside", aside)));
    };
    const onclick = () => newSession(agent);
    return h(
      "ul.sessions",
      h("li", h("button.quiet", { title: "New session", onclick }, icon("plus"), "New session")),
      [...unsaved.map((name) => ({ name })), ...known].map(row),
      loaded instanceof Error && h("li", problem(loaded)),
    );
  }
}
