// Calls to the guards. They use node:http, since `fetch` gives up while a person is still deciding.

import { randomUUID } from "node:crypto";
import http from "node:http";
import { json } from "node:stream/consumers";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { identify, settings, state } from "../bridge.ts";

// Unlike the run's token, this is in no variable and no file, so no tool can answer in the user's place.
const key = (state.key ??= randomUUID());
// With no listener, this signal opens node's inspector, through which a tool could read the key.
if (!process.listenerCount("SIGUSR1")) process.on("SIGUSR1", () => {});

const wellFormed = (_name: string, value: unknown) => (typeof value === "string" ? value.toWellFormed() : value);

export async function consult<Value = any>(ctx: ExtensionContext, name: string, body: object, signal?: AbortSignal): Promise<Value> {
	const headers = Object.fromEntries(identify(new Headers()));
	const data = JSON.stringify({ ...body, key, cwd: ctx.cwd }, wellFormed);
	const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
		const options = { method: "POST", headers, signal, agent: false };
		http.request(`${settings.gateway}/_agentctl/guard/${name}`, options, resolve).on("error", reject).end(data);
	});
	const reply: any = await json(response);
	if (response.statusCode !== 200) throw new Error(reply.error.message);
	for (const text of reply.notices) ctx.hasUI ? ctx.ui.notify(text, "warning") : console.error(text);
	return reply.value;
}
