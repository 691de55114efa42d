// Draws what the bridge asks for, and sends back what the user did.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { consult } from "./client.ts";
import { showPage } from "./page.ts";

export const CHOICE_ENTRY = "pi-redact-session";

function actionsOf(pi: ExtensionAPI, ctx: ExtensionContext): Record<string, (fields: any, signal: AbortSignal) => any> {
	const { ui } = ctx;
	const sinks: Record<string, [unknown, (key: string, text: string) => void]> = {
		status: [ui.setStatus, (key, text) => ui.setStatus(key, text)],
		widget: [ui.setWidget, (key, text) => ui.setWidget(key, [text])],
		title: [ui.setTitle, (_key, text) => ui.setTitle(text)],
		notify: [ui.notify, (_key, text) => ui.notify(text, "info")],
	};
	return {
		notify: ({ text, level }) => ui.notify(text, level),
		status: ({ key, text }) => ui.setStatus(key, text ?? undefined),
		badge: ({ key, text, sinks: names }) => {
			const first = names.find((name: string) => sinks[name][0]);
			for (const name of new Set([first, "notify"])) if (names.includes(name)) sinks[name][1](key, text);
		},
		select: async ({ title, options }, signal) => {
			const index = options.indexOf(await ui.select(title, options, { signal }));
			return index < 0 ? null : index;
		},
		input: ({ title }, signal) => ui.input(title, undefined, { signal }),
		editor: ({ title, text }) => ui.editor(title, text),
		page: (page, signal) => showPage(ctx, page, signal),
		remember: ({ enabled }) => pi.appendEntry(CHOICE_ENTRY, { enabled }),
		set_model: ({ model }) => pi.setModel(ctx.modelRegistry.find(model.provider, model.id)!),
	};
}

export async function serveScreen(pi: ExtensionAPI, ctx: ExtensionContext, signal: AbortSignal): Promise<void> {
	const actions = actionsOf(pi, ctx);
	const open = new Map<number, AbortController>();
	actions.dismiss = ({ dialog }) => open.get(dialog)?.abort();

	async function perform({ action, number, ...fields }: any): Promise<void> {
		const dialog = new AbortController();
		open.set(number, dialog);
		let value;
		try {
			value = await actions[action](fields, dialog.signal);
		} finally {
			open.delete(number);
			if (number) await consult(ctx, "reply", { number, value });
		}
	}

	const quietly = () => null;
	for (let next; (next = await consult(ctx, "next", {}, signal).catch(quietly)); ) perform(next).catch(quietly);
	// If the polling failed, the guards must go on unattended, and not wait for a dialog that is never drawn.
	if (!signal.aborted) await consult(ctx, "stop", {}).catch(quietly);
}
