// Four ways to add a device.

import { h } from "../dom.js";
import { api, at, get } from "./api.js";
import { commandFields } from "./command.js";
import { button, card, count, dialog, field, form, hint, input, note, quoted, select, tick } from "./parts.js";

export function addingCard(draw) {
  /** A form that asks for the device's word. `save(word)` gives the box's advice. */
  function ask(heading, fields, save, word = input()) {
    word.required = true;
    dialog(heading, (close) =>
      form([fields[0], field("The word for it", word, "One word, such as “lamp”. The person says it first."), fields.slice(1)], "Add", async () => {
        const typed = word.value.trim().toLowerCase();
        const advice = await save(typed);
        close();
        const added = note("good", `${quoted(typed)} is added. Test its commands below, and then `, h("a", { href: at`/care/record?device=${typed}` }, "record its words"), ".");
        await draw(typed, [added, ...advice]);
      }),
    );
  }

  function fromRemote() {
    const file = h("input", { type: "file", required: true });
    const replace = tick(false);
    const help = "A Flipper .ir file, a lircd.conf file, or Pronto codes.";
    ask("Add a remote control", [field("Its file", file, help), field("Replace the device that has this word", replace)], async (word) => {
      const [chosen] = file.files;
      if (chosen.size > 2e6) throw new Error("That file is over 2 MB, too large for a remote.");
      const { unplaced, skipped } = await api("POST", at`/remotes?word=${word}&file=${chosen.name}&replace=${replace.checked}`, chosen);
      return [
        unplaced.length > 0 && note("info", `No word was found for ${count(unplaced.length, "key")}: ${unplaced.join(", ")}. “Add a command” can use them.`),
        skipped.length > 0 && `These keys cannot be sent. ${skipped.join(" ")}`,
      ].filter(Boolean);
    });
  }

  async function fromNetwork() {
    const offers = await get("/offers");
    if (!offers.length) throw new Error("Zigbee2MQTT and Home Assistant announce no lamp or switch that is not added already.");
    const offer = select(offers.map(({ name, source }, place) => [place, `${name} (${source})`]));
    ask("Add a lamp or switch", [field("Found", offer)], (word) => api("POST", "/devices", { word, text: offers[offer.value].text }));
  }

  async function fromReady() {
    const files = await get("/ready");
    const kind = select(Object.keys(files).map((name) => [name, name.replaceAll("-", " ")]));
    const text = h("textarea", { rows: 10, spellcheck: "false", autocapitalize: "none", wrap: "off" });
    kind.onchange = () => (text.value = files[kind.value]);
    kind.onchange();
    const fields = [field("Kind", kind), field("Its file", text, "The lines that start with # say what to change.")];
    ask("Add a ready device", fields, (word) => api("POST", "/devices", { word, text: text.value }));
  }

  function byHand() {
    const name = input({ autocapitalize: "sentences", maxlength: 100 });
    const command = commandFields();
    ask("Add a device by hand", [field("Its name", name, "What the tablet calls it, such as Bedside lamp."), command.elements], (word) => {
      const { phrase, values } = command.read();
      return api("POST", "/devices", { word, name: name.value, commands: { [phrase]: values } });
    });
  }

  const way = (text, icon, work, help) => h("li", button(text, work, { icon }), hint(help));
  return card(
    "Add a device",
    h(
      "ul.ways",
      way("From a remote's file", "radio-tower", fromRemote, "For a television, or anything else with an infrared remote."),
      way("Find lamps and switches", "search", fromNetwork, "Those that Zigbee2MQTT or Home Assistant know."),
      way("From a ready file", "layout-grid", fromReady, "A fan, a door, a streaming stick and more."),
      way("By hand", "pencil", byHand, "If you know its key or its MQTT topic."),
    ),
  );
}
