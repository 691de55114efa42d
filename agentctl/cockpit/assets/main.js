// Signs in, lays out the page, and shows the view that the address names.

import { coalesced, get, signedOut } from "./api.js";
import { chatView } from "./chat/view.js";
import { fill, h } from "./dom.js";
import { connect, listen } from "./live.js";
import { overviewView } from "./overview/view.js";
import { showQuestions } from "./questions.js";
import { chatRoute, currentRoute } from "./routes.js";
import { Sidebar } from "./sidebar.js";
import { trialView } from "./trial.js";
import { problem, sentence } from "./widgets.js";

const ROSTER_MS = 60_000;

function showAlone(title, ...content) {
  fill(
    document.body,
    h("main.alone", h("img", { src: "/assets/icon.svg", alt: "" }), h("h1", title), content),
  );
}

function showSignIn() {
  showAlone(
    "Sign in to the cockpit",
    h(
      "p",
      "It shows personal data, so it needs a sign-in address. Run this on the host, and open what it prints:",
    ),
    h("pre", "sudo agentctl cockpit link"),
    h("p.muted", sentence("An address lasts an hour. `agentctl cockpit serve` prints one too.")),
  );
}

function connectionBanner() {
  const banner = h("div.banner", { role: "status" });
  listen(({ type }) => {
    if (type === "lost") banner.textContent ||= "Connection lost. Reconnecting…";
    if (type === "connected") banner.textContent = "";
  });
  return banner;
}

/** A refused WebSocket does not say why, so this is also how the page learns of a sign-out. */
function keepFresh(roster) {
  const refresh = coalesced(async () => {
    Object.assign(roster, await get("agents").catch(() => roster));
    dispatchEvent(new Event("rosterchange"));
  });
  listen(({ type }) => ["lost", "connected", "status", "down", "turn_end"].includes(type) && refresh());
  setInterval(refresh, ROSTER_MS); // A proof lapses with no event.
}

function start(roster) {
  const main = h("main", { tabindex: -1 });
  const sidebar = new Sidebar(roster);
  let leaving = new AbortController();

  function show() {
    const { view, agent, session } = currentRoute();
    const known = view === "chat" && roster.agents.some(({ name }) => name === agent);
    if (!known && view !== "overview" && view !== "try") {
      return location.replace(roster.agents.length ? chatRoute(roster.agents[0].name) : "#/overview");
    }
    leaving.abort();
    leaving = new AbortController();
    const page = { chat: chatView, overview: overviewView, try: trialView }[view];
    fill(main, page({ roster, agent, session, signal: leaving.signal }));
    sidebar.navigated();
    focusView();
  }

  const focusView = () => (main.querySelector("textarea") ?? main).focus({ preventScroll: true });

  fill(
    document.body,
    h("button.skip", { onclick: focusView }, "Skip to the content"),
    connectionBanner(),
    h("div.shell", sidebar.element, main),
  );
  addEventListener("hashchange", show);
  signedOut.then(() => location.reload()); // which leaves none of the data in the page
  keepFresh(roster);
  showQuestions();
  connect();
  show();
}

history.replaceState(null, "", `/${location.hash}`); // without the token
try {
  start(await get("agents"));
} catch (error) {
  showAlone("The cockpit cannot start", problem(error));
  signedOut.then(showSignIn);
}
