// Signs in, lays out the page, and shows the view that the address names.

import { coalesced, get, signedOut } from "./api.js";
import { auditView } from "./audit/view.js";
import { forgetDrafts, keepDrafts, restrictDrafts } from "./chat/drafts.js";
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
const VIEWS = { chat: chatView, overview: overviewView, audit: auditView, try: trialView };

function showAlone(title, ...content) {
  fill(
    document.body,
    h("main.alone", h("img", { src: "/assets/icon.svg", alt: "" }), h("h1", title), content),
  );
}

/** `refusal` is the server's reason. With a wrong address, an earlier sign-in may still stand. */
async function showSignIn(refusal) {
  showAlone("Sign in to the cockpit", h("p", { role: "alert" }, sentence(refusal)));
  const roster = await get("agents").catch(forgetDrafts);
  const link = roster && h("a", { href: "/" }, `Go on as ${roster.operator ?? "the administrator"}`);
  if (link) document.querySelector("main").append(h("p", "You are still signed in from before. ", link));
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
    const { operator } = roster;
    Object.assign(roster, await get("agents").catch(() => roster));
    if (roster.operator !== operator) location.reload(); // someone else has signed in, in another tab
    restrictDrafts(roster);
    dispatchEvent(new Event("rosterchange"));
  });
  listen(({ type }) => ["lost", "connected", "status", "down", "turn_end"].includes(type) && refresh());
  setInterval(refresh, ROSTER_MS); // A proof lapses with no event.
}

function start(roster) {
  const main = h("main", { tabindex: -1 });
  const sidebar = new Sidebar(roster);
  let leaving = new AbortController();

  const allows = ({ view, agent }) =>
    view === "chat" ? roster.agents.some(({ name }) => name === agent) : Object.hasOwn(VIEWS, view);

  function show() {
    const route = currentRoute();
    if (!allows(route)) {
      return location.replace(roster.agents.length ? chatRoute(roster.agents[0].name) : "#/overview");
    }
    if (route.view === "chat")
      history.replaceState(null, "", chatRoute(route.agent, route.session, route.call));
    leaving.abort();
    leaving = new AbortController();
    fill(main, VIEWS[route.view]({ roster, ...route, signal: leaving.signal }));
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
  addEventListener("rosterchange", () => allows(currentRoute()) || show());
  signedOut.then(() => location.reload()); // which leaves none of the data in the page
  keepDrafts(roster);
  keepFresh(roster);
  showQuestions();
  connect();
  show();
}

history.replaceState(null, "", `/${location.hash}`); // without the token
const refusal = document.querySelector("meta[name=refusal]").content;
if (refusal) showSignIn(refusal);
else get("agents").then(start, (error) => showAlone("The cockpit cannot start", problem(error)));
