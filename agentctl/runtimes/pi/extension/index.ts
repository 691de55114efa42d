// agentctl's pi extension: a thin client of the bridge, which makes every decision.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { call, settings, state } from "./bridge.ts";
import { guard } from "./guards/index.ts";
import { registerModel } from "./model.ts";
import { redirect } from "./redirect.ts";

function learnProviders(ctx: ExtensionContext): void {
	const bases = ctx.modelRegistry.getAll().map((model) => model.baseUrl);
	state.bases = [...new Set([...settings.bases, ...bases])].filter((base) => base && base !== settings.gateway);
}

export default function (pi: ExtensionAPI): void {
	redirect();
	if (settings.model) registerModel(pi, settings.model);

	let greeted = false;
	pi.on("session_start", async (_event, ctx) => {
		greeted = false;
		learnProviders(ctx);
		state.session = ctx.sessionManager.getSessionId();
		await call("hello", { parent_file: ctx.sessionManager.getHeader()?.parentSession });
		greeted = true;
	});
	pi.on("model_select", (_event, ctx) => learnProviders(ctx));
	pi.on("input", (_event, ctx) => {
		learnProviders(ctx);
		if (greeted) return { action: "continue" };
		ctx.ui.notify("agentctl: the bridge does not answer, so nothing is sent", "error");
		return { action: "handled" };
	});
	if (settings.guards) guard(pi, settings.guards);
}
