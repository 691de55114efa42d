// Forwards pi's events to the guards, and does as they say.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { GuardSettings } from "../bridge.ts";
import { consult } from "./client.ts";
import { registerProviders } from "./providers.ts";
import { CHOICE_ENTRY, serveScreen } from "./screen.ts";

const brief = (model: ExtensionContext["model"]) => model && { provider: model.provider, id: model.id, baseUrl: model.baseUrl ?? "" };

/** The providers for which pi has a key of its own. One from the environment is only the run's token. */
function logins({ modelRegistry: registry }: ExtensionContext): string[] {
	const providers = new Set(registry.getAvailable().map((model) => model.provider));
	return [...providers].filter((name) => registry.getProviderAuthStatus(name).source !== "environment");
}

function choiceOnBranch(ctx: ExtensionContext): boolean | undefined {
	const entries = ctx.sessionManager.getBranch().filter((entry) => entry.type === "custom");
	const choice = entries.findLast((entry) => entry.customType === CHOICE_ENTRY)?.data;
	return (choice as { enabled?: boolean } | undefined)?.enabled;
}

function followSession(pi: ExtensionAPI, guards: GuardSettings): void {
	const polling = new AbortController();
	pi.on("session_start", async ({ reason }, ctx) => {
		const body = { reason, mode: ctx.mode, model: brief(ctx.model), choice: choiceOnBranch(ctx) };
		if (!(await consult(ctx, "start", { ...body, tools: pi.getAllTools() }))) return;
		serveScreen(pi, ctx, polling.signal);
		registerProviders(pi, ctx, guards.providers);
	});
	pi.on("session_tree", (_event, ctx) => consult(ctx, "branch", { choice: choiceOnBranch(ctx) }));
	pi.on("session_shutdown", async (_event, ctx) => {
		polling.abort();
		await consult(ctx, "stop", {}).catch(() => {}); // the bridge may have gone first
	});
}

function guardTools(pi: ExtensionAPI, guards: GuardSettings): void {
	// When either of these two throws, pi runs nothing.
	pi.on("tool_call", async ({ toolName: tool, toolCallId: id, input }, ctx) => {
		const tools = pi.getAllTools().filter(({ name }) => name === tool);
		const reason = await consult(ctx, "tool_call", { tool, id, input, tools }, ctx.signal);
		return reason ? { block: true, reason } : undefined;
	});
	pi.on("user_bash", async ({ command }, ctx) => {
		const output = await consult(ctx, "user_bash", { command });
		return output ? { result: { output, exitCode: 1, cancelled: false, truncated: false } } : undefined;
	});
	// When this one throws, pi keeps the result as it is.
	pi.on("tool_result", async ({ toolName: tool, toolCallId: id, input, content, details, structuredContent }, ctx) => {
		const body = { tool, id, input, result: { content, details, structuredContent } };
		const reply = await consult(ctx, "tool_result", body).catch(() => ({ withheld: true }));
		if (!reply?.withheld) return reply?.result;
		return { content: [{ type: "text", text: guards.withheld }], details: {}, isError: true };
	});
	pi.on("before_agent_start", ({ systemPromptOptions: options }) => {
		options.sections.masked_credentials = guards.guideline;
	});
}

function guardSwitches(pi: ExtensionAPI): void {
	pi.on("model_select", async ({ model, previousModel }, ctx) => {
		const history = JSON.stringify(ctx.sessionManager.buildContextEntries());
		const body = { model: brief(model), previous: brief(previousModel), history };
		if (!(await consult(ctx, "model_select", body)) && previousModel) await pi.setModel(previousModel);
	});
}

export function guard(pi: ExtensionAPI, guards: GuardSettings): void {
	followSession(pi, guards);
	guardTools(pi, guards);
	guardSwitches(pi);
	for (const [name, description] of Object.entries(guards.commands)) {
		pi.registerCommand(name, {
			description,
			handler: (_args, ctx) =>
				consult(ctx, "command", {
					name,
					model: brief(ctx.model),
					models: ctx.modelRegistry.getAvailable().map(brief),
					logins: logins(ctx),
					tools: pi.getAllTools(),
					trusted: ctx.isProjectTrusted(),
				}),
		});
	}
}
