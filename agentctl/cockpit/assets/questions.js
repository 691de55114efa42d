// Guards' questions, one dialog at a time.

import { post } from "./api.js";
import { fill, h } from "./dom.js";
import { listen } from "./live.js";
import { icon, problem } from "./widgets.js";

const TITLE = document.title;

function dialogFor({ agent, session, id, title, options }) {
  const failure = h("div");
  const answer = (choice) =>
    post("answer", { agent, id, answer: choice }).catch((error) => fill(failure, problem(error)));
  const buttons = options.map((option, at) =>
    h(at ? "button" : "button.primary", { onclick: () => answer(option) }, option),
  );
  return h(
    "dialog.question",
    {
      role: "alertdialog",
      "aria-labelledby": "asker",
      "aria-describedby": "asked",
      oncancel: () => answer(null),
    },
    h("h2", { id: "asker" }, icon("shield"), `${agent} needs your decision`),
    h("p.muted", `Session ${session}`),
    // The text takes the focus, and no button, so that typing cannot answer by accident.
    h("p.asked", { id: "asked", tabindex: 0, autofocus: true }, title),
    failure,
    h("div.choices", buttons),
    h("p.muted", "With Escape, or no answer in two minutes, it goes on as if nobody were watching."),
  );
}

export function showQuestions() {
  let [open, shown, dialog] = [[], undefined, undefined];
  listen((event) => {
    const gone = {
      answered: ({ agent, id }) => agent === event.agent && id === event.id,
      down: ({ agent }) => agent === event.agent,
      lost: () => true,
    }[event.type];
    if (event.type === "question") open.push(event);
    else if (gone) open = open.filter((question) => !gone(question));
    else return;
    document.title = open.length ? `(${open.length}) Question · ${TITLE}` : TITLE;
    if (open[0] === shown) return;
    dialog?.close();
    dialog?.remove();
    shown = open[0];
    dialog = shown && document.body.appendChild(dialogFor(shown));
    dialog?.showModal();
  });
}
