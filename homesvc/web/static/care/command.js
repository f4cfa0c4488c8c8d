// The fields of one command.

import { h } from "../dom.js";
import { field, hint, input, select, tick } from "./parts.js";

/** `read()` gives the phrase, and the settings that differ from `command`'s. */
export function commandFields(word, command, device) {
  const phrases = device?.commands.map((other) => other.goal.slice(1).join(" ")) ?? [];
  const like = command ?? device?.commands[0];
  const phrase = input({ required: true, value: command ? command.goal.slice(1).join(" ") : device ? "" : "on" });
  const way = select([["key", "A key of the remote control"], ["topic", "An MQTT message"]], like?.topic ? "topic" : "key");
  const controls = {
    key: input({ value: command?.key, list: "keys" }),
    topic: input({ value: like?.topic }),
    payload: input({ value: command?.payload }),
    undo: select([["", "Nothing"], ...[...new Set([...phrases, command?.undo])].filter(Boolean).map((p) => [p, p])], command?.undo),
    repeatable: tick(command?.repeatable),
    confirm: tick(command?.confirm),
  };
  const keys = h("datalist", { id: "keys" }, device?.keys.map((key) => h("option", { value: key })));
  const ways = {
    key: h("div", field("Key", controls.key, "Its name in the remote's file, such as KEY_POWER."), keys),
    topic: h("div.stack", field("Topic", controls.topic, "Such as zigbee2mqtt/lamp/set."), field("Message", controls.payload, 'Such as ON, or {"state": "ON"}.')),
  };
  const plain = !command || command.key || command.topic;
  const used = { key: ["key"], topic: ["topic", "payload"] };
  way.onchange = () => {
    for (const [name, part] of Object.entries(ways)) {
      part.hidden = name !== way.value;
      for (const setting of used[name]) controls[setting].required = !part.hidden;
    }
  };
  way.onchange();

  function read() {
    const unused = plain ? used[way.value === "key" ? "topic" : "key"] : Object.values(used).flat();
    const value = (name, control) => (unused.includes(name) ? null : control.type === "checkbox" ? control.checked : control.value.trim()) || null;
    const all = Object.entries(controls).map(([name, control]) => [name, value(name, control)]);
    return { phrase: phrase.value, values: Object.fromEntries(all.filter(([name, now]) => now !== (command?.[name] || null))) };
  }

  const elements = [
    field(word ? `Words to say after “${word}”` : "Its first command", phrase, "Two words make a menu, as in “volume up”."),
    plain ? [field("It sends", way), ways.key, ways.topic] : hint("What it sends is set in the device's file."),
    device && field("“Undo” sends", controls.undo),
    field("Its last word alone sends it again", controls.repeatable),
    field("Always ask for a “yes” first", controls.confirm, "For a door or a heater."),
  ];
  return { elements, read };
}
