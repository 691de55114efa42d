// agentctl's opencode plugin: sends every model request of this process to the gateway.

const { AGENTCTL_GATEWAY: gateway = "", AGENTCTL_TOKEN: token = "", AGENTCTL_ROUTES: routes } = process.env;
const ROUTES = new RegExp(`(?:${routes})$`);
const direct = globalThis.fetch;

async function redirected(input: string | URL | Request, init?: RequestInit): Promise<Response> {
	const given = input instanceof Request ? input : undefined;
	const url = new URL(given ? given.url : String(input));
	const method = (init?.method ?? given?.method ?? "GET").toUpperCase();
	const toGateway = url.origin === gateway;
	if (!toGateway && !(method === "POST" && ROUTES.test(url.pathname))) return direct(input, init);
	const headers = new Headers(init?.headers ?? given?.headers);
	headers.set("x-agentctl-token", token);
	if (!toGateway) headers.set("x-agentctl-url", url.href);
	const body = init?.body ?? (given?.body ? await given.arrayBuffer() : undefined);
	return direct(toGateway ? url : gateway, { ...init, method, headers, body, signal: init?.signal ?? given?.signal });
}

globalThis.fetch = Object.assign(redirected, direct);

export const Agentctl = async () => ({});
