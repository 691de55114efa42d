// Calls to the cockpit's own server. `signedOut` resolves when it no longer knows the cookie.

const { promise, resolve } = Promise.withResolvers();
export const signedOut = promise;

async function call(path, options) {
  let response;
  try {
    response = await fetch(`/api/${path}`, options);
  } catch {
    throw new Error("The cockpit cannot be reached. Check your tunnel, and that it still runs.");
  }
  if (response.status === 401) resolve();
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw new Error(error);
}

export function get(name, query = {}) {
  return call(`${name}?${new URLSearchParams(query)}`);
}

export function post(name, fields = {}) {
  const body = JSON.stringify(fields, (_, value) =>
    typeof value === "string" ? value.toWellFormed() : value,
  );
  return call(name, { method: "POST", headers: { "Content-Type": "application/json" }, body });
}

/** Makes `load` run one at a time. Calls that come during a run cause one more after it. */
export function coalesced(load) {
  let [running, again] = [false, false];
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await load();
      }
    } finally {
      running = false;
    }
  };
}
