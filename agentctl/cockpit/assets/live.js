// The agents' events, and what they add up to. Beside the bridge's own types there are `down`, for an
// agent that does not answer, and `connected` and `lost`, for the page's own connection.

const PING_MS = 10_000;
const RETRY_MS = [300, 1000, 2000, 5000];

const listeners = new Set();

/** For each agent, the set of its sessions with a turn running, or null while it is down. */
export const busy = new Map();

export function listen(listener, signal) {
  listeners.add(listener);
  signal?.addEventListener("abort", () => listeners.delete(listener));
}

function publish(event) {
  if (event.type === "status") busy.set(event.agent, new Set(event.busy));
  if (event.type === "down") busy.set(event.agent, null);
  if (event.type === "user") busy.get(event.agent)?.add(event.session);
  if (event.type === "turn_end") busy.get(event.agent)?.delete(event.session);
  if (event.type === "lost") busy.clear();
  for (const listener of listeners) listener(event);
}

export function connect(failures = 0) {
  const socket = new WebSocket(`ws://${location.host}/api/events`);
  let heard = true;
  // A tunnel that has died says nothing, so the page has to ask.
  const pinging = setInterval(() => {
    if (!heard) return drop();
    heard = false;
    if (socket.readyState === WebSocket.OPEN) socket.send("ping");
  }, PING_MS);

  function drop() {
    clearInterval(pinging);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    publish({ type: "lost" });
    setTimeout(() => connect(failures + 1), RETRY_MS[failures] ?? RETRY_MS.at(-1));
  }

  socket.onclose = drop;
  socket.onopen = () => {
    failures = 0;
    publish({ type: "connected" });
  };
  socket.onmessage = ({ data }) => {
    heard = true;
    publish(JSON.parse(data));
  };
}
