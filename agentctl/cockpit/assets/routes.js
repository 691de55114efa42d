// Where the page is, kept in the address so that it can be bookmarked.

export const chatRoute = (agent, session = "main") =>
  `#/chat/${[agent, session].map(encodeURIComponent).join("/")}`;

export function currentRoute() {
  const [, view, agent, session] = location.hash.split("/");
  return { view, agent, session: session || "main" };
}
