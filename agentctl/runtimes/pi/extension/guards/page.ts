// A page in the terminal: a title, some lines, and rows to pick from or to scroll.

import type { ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import { type KeyId, decodeKittyPrintable, matchesKey, truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";

interface Page {
	title: string;
	header: string[];
	rows: string[];
	hint: string;
	keys: KeyId[];
	/** null: the rows are a text that scrolls, coloured as a diff. */
	cursor: number | null;
	search: boolean;
}

type Pressed = [key: string, row: number] | null;

const DIFF_COLOURS: Record<string, ThemeColor> = { "-": "toolDiffRemoved", "+": "toolDiffAdded", " ": "toolDiffContext" };
const clamp = (value: number, most: number) => Math.max(0, Math.min(value, most));

export function showPage(ctx: ExtensionContext, page: Page, signal: AbortSignal): Promise<Pressed> {
	return ctx.ui.custom<Pressed>((tui, theme, _keybindings, done) => {
		signal.addEventListener("abort", () => done(null));
		const picks = page.cursor !== null;
		let at = page.cursor ?? 0;
		let query = "";
		const height = () => Math.max(5, tui.terminal.rows - page.header.length - 14);
		const matching = () => [...page.rows.keys()].filter((row) => page.rows[row].toLowerCase().includes(query));

		function list(width: number): string[] {
			const rows = matching();
			at = clamp(at, rows.length - 1);
			const top = clamp(at - (height() >> 1), rows.length - height());
			const lines = rows.slice(top, top + height()).map((row, place) => {
				const line = truncateToWidth(page.rows[row], width - 2);
				return top + place === at ? theme.fg("accent", `→ ${line}`) : `  ${line}`;
			});
			return rows.length > height() ? [...lines, theme.fg("dim", `  ${at + 1}/${rows.length}`)] : lines;
		}

		function text(width: number): string[] {
			const lines = page.rows.flatMap((row) => wrapTextWithAnsi(theme.fg(DIFF_COLOURS[row[0]] ?? "text", row), width));
			at = clamp(at, lines.length - height());
			return lines.slice(at, at + height());
		}

		function edit(data: string): void {
			const typed = decodeKittyPrintable(data) ?? data;
			if (matchesKey(data, "backspace")) query = query.slice(0, -1);
			else if (/^\P{C}+$/u.test(typed)) query += typed.toLowerCase();
			else return;
			at = 0;
		}

		return {
			capturesViewportInput: true, // or PgUp and PgDn would scroll the transcript
			invalidate() {},
			render(width: number) {
				const wrap = (lines: string[]) => lines.flatMap((line) => wrapTextWithAnsi(line, width));
				const rule = theme.fg("border", "─".repeat(width));
				const top = [theme.fg("accent", theme.bold(page.title)), ...page.header, page.search ? `Search: ${query}` : ""];
				return [rule, ...wrap(top), ...(picks ? list : text)(width), ...wrap(["", theme.fg("dim", page.hint)]), rule];
			},
			handleInput(data: string) {
				const moves = { up: -1, down: 1, pageUp: -height(), pageDown: height() };
				const move = Object.entries(moves).find(([key]) => matchesKey(data, key as KeyId));
				const key = page.keys.find((name) => matchesKey(data, name));
				const row = picks ? matching()[clamp(at, matching().length - 1)] : 0;
				if (matchesKey(data, "escape") || matchesKey(data, "ctrl+c")) done(null);
				else if (key && (row !== undefined || key !== "enter")) done([key, row ?? 0]);
				else if (move) at = Math.max(0, at + move[1]);
				else if (page.search) edit(data);
				tui.requestRender();
			},
		};
	});
}
