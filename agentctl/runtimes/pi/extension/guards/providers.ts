// Tells pi of the privacy providers that it lacks, each with the models that it lists.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Provider, identify, settings, state } from "../bridge.ts";
import { UNLISTED } from "../model.ts";

async function register(pi: ExtensionAPI, { name, api, baseUrl }: Provider): Promise<void> {
	const response = await state.fetch(`${settings.gateway}/${name}/models`, { headers: identify(new Headers()) });
	const models = (await response.json()).data.map(({ id }: any) => ({ ...UNLISTED, id, name: id }));
	if (models.length) pi.registerProvider(name, { baseUrl, api, apiKey: settings.token, models });
}

export function registerProviders(pi: ExtensionAPI, ctx: ExtensionContext, providers: Provider[]): void {
	const known = new Set(ctx.modelRegistry.getAll().map((model) => model.provider));
	// One that does not answer, such as an Ollama that is not running, is not offered.
	for (const provider of providers) if (!known.has(provider.name)) register(pi, provider).catch(() => {});
}
