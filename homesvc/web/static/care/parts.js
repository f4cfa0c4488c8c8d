// The pieces that the caretaker's pages are made of.

import { $, fill, h, icon, wordIcon } from "../dom.js";
import { connect, sleep } from "../live.js";

export const percent = (share) => `${Math.round(100 * share)}%`;
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const quoted = (words) => [words].flat().map((word) => `“${word}”`).join(", ");

const moments = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", hour: "numeric", minute: "numeric" });
export const when = (seconds) => moments.format(1000 * seconds);

export const title = (text, lead) => h("header", h("h1", text), lead && h("p.lead", lead));
export const card = (heading, ...content) => h("section.card", heading && h("h2", heading), content);
export const row = (...content) => h("div.row", content);
export const hint = (...text) => h("p.hint", text);
export const chip = (word) => h("span.chip", wordIcon(word), word);
export const link = (href, text, kind = "") => h(`a.button${kind}`, { href }, text);

const TONE_ICONS = { good: "circle-check", warn: "triangle-alert", bad: "circle-x", info: "info" };
export const note = (tone, ...content) => h(`div.note.${tone}`, icon(TONE_ICONS[tone]), h("div", content));

let toastTimer;

export function toast(text) {
  fill($("#toast"), h("p", icon("circle-check"), text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill($("#toast")), 5000);
}

/** Does the work once at a time, and shows what went wrong next to the control. */
export async function attempt(control, work) {
  if (control.ariaBusy === "true") return;
  const place = control.closest("form, li, dialog, .card") ?? $("#page");
  place.querySelector(":scope > .failure")?.remove();
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    place.append(h("div.failure", { role: "alert" }, note("bad", error.message)));
  } finally {
    control.ariaBusy = null;
  }
}

/** `options.name` is the fuller name that a screen reader says. */
export function button(text, work, options = {}) {
  const attributes = { type: "button", "aria-label": options.name, onclick: () => attempt(made, () => work(made)) };
  const made = h(`button${options.kind ?? ""}`, attributes, options.icon && icon(options.icon), text);
  return made;
}

export function form(content, submitText, work, ...otherButtons) {
  const submit = h("button.primary", submitText);
  function onsubmit(event) {
    event.preventDefault();
    attempt(submit, work);
  }
  return h("form", { onsubmit }, content, row(submit, otherButtons));
}

let ids = 0;

export function field(text, control, help) {
  control.id = `field-${ids++}`;
  if (help) control.setAttribute("aria-describedby", `${control.id}-help`);
  const parts = [h("label", { for: control.id }, text), control, help && h("p.hint", { id: `${control.id}-help` }, help)];
  return h(control.type === "checkbox" ? "div.field.tick" : "div.field", parts);
}

export const input = (attributes = {}) => h("input", { autocapitalize: "none", autocomplete: "off", ...attributes });
export const tick = (checked) => h("input", { type: "checkbox", checked: Boolean(checked) });

/** `options` are [value, text] pairs. */
export function select(options, chosen) {
  return h("select", options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
}

export function dialog(heading, makeContent) {
  const id = `dialog-${ids++}`;
  const box = h("dialog", { "aria-labelledby": id, onclose: () => box.remove() });
  const close = () => box.close();
  fill(box, h("h2", { id }, heading), makeContent(close), button("", close, { icon: "x", name: "Close", kind: ".corner" }));
  document.body.append(box);
  box.showModal();
}

export function askFirst(question, explanation, yesText, work) {
  dialog(question, (close) => [
    h("p", explanation),
    row(button("Cancel", close), button(yesText, () => work().then(close), { kind: ".danger" })),
  ]);
}

const player = new Audio();

export function playButton(path, name, text = "Play") {
  async function play(control) {
    player.pause();
    player.src = `/care/api${path}?${Date.now()}`;
    await player.play().catch((error) => {
      if (error.name !== "AbortError") throw new Error("The recording cannot be played. It may have been deleted.");
    });
    control.classList.add("playing");
    for (const end of ["pause", "emptied"]) {
      player.addEventListener(end, () => control.classList.remove("playing"), { once: true });
    }
  }
  return button(text, play, { icon: "play", name });
}

export const hush = () => player.pause();

/** A meter of the box's microphone. `onView` is told what the tablet shows. */
export function levelMeter(onView = () => {}) {
  const meter = h("meter.level", { "aria-label": "Microphone level", value: 0 });
  (async () => {
    for (;;) {
      await connect(({ level, view }) => {
        meter.value = level;
        if (view) onView(view);
      }).closed;
      meter.value = 0;
      await sleep(1000);
    }
  })();
  return h("div.listening", icon("mic"), meter);
}
