// Whether each part of the box works.

import { fill, h, icon, refill } from "../dom.js";
import { api, get } from "./api.js";
import { button, capital, card, hint, levelMeter, note, row, title } from "./parts.js";

const PARTS = {
  microphone: ["Microphone", "mic"],
  loudspeaker: ["Loudspeaker", "speaker"],
  "infrared sender": ["Infrared (lircd)", "radio-tower"],
  "MQTT broker": ["MQTT broker", "network"],
  card: ["Disk", "hard-drive"],
  model: ["Voice model", "audio-lines"],
  configuration: ["Settings", "settings"],
};
const STATES = { works: ["Works", "good"], unused: ["Not in use", "plain"], fault: ["Fault", "bad"] };
const VERDICTS = { ok: "good", warning: "warn", fault: "bad" };

export async function show(page) {
  const list = h("ul.list");
  const findings = h("div.stack", { role: "status" });
  const meter = levelMeter();

  function line({ name, state, detail }) {
    const [heading, picture] = PARTS[name] ?? [capital(name), "triangle-alert"];
    const text = h("div.grow", h("b", heading), hint(detail), name === "microphone" && state === "works" && meter);
    return h("li.between", { "data-part": name }, h("span.disc", icon(picture)), text, h(`span.badge.${STATES[state][1]}`, STATES[state][0]));
  }

  async function draw() {
    const parts = await get("/health");
    refill(list, parts, () => parts.map(line));
  }

  async function examine() {
    fill(findings, hint("Checking…"));
    const found = await api("POST", "/examination").finally(() => fill(findings));
    fill(findings, found.map(({ part, verdict, text }) => note(VERDICTS[verdict], h("b", `${capital(part)}: `), text)));
  }

  addEventListener("status", draw);
  await draw();
  fill(
    page,
    title("Health", "Each part fails alone, and the box keeps trying it. This page stays up to date by itself."),
    card(null, list),
    card("A full check", h("p", "It says a sentence, listens for it, and looks for every key of every remote. Commands pause for about ten seconds."), row(button("Check everything", examine)), findings),
  );
}
