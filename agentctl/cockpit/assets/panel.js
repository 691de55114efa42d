// A part of a view that loads by itself.

import { coalesced } from "./api.js";
import { fill, h } from "./dom.js";
import { problem } from "./widgets.js";

const FOCUSABLE = "a, button, summary, [tabindex]";

/** `load` gives the content. A refresh keeps the open folds and the focus where they were. */
export function panel(load) {
  const element = h("div.stack", h("div.card.loading", "Loading…"));
  const all = (selector) => [...element.querySelectorAll(selector)];
  const refresh = coalesced(async () => {
    element.ariaBusy = true;
    const content = await load().catch(problem);
    const [open, focused] = [
      all("details").map((fold) => fold.open),
      all(FOCUSABLE).indexOf(document.activeElement),
    ];
    fill(element, content);
    all("details").forEach((fold, at) => (fold.open = open[at]));
    all(FOCUSABLE)[focused]?.focus({ preventScroll: true });
    element.ariaBusy = false;
  });
  return { element, refresh };
}
