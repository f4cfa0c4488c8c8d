// One section of the settings as a form. The box describes its fields.

import { h } from "../dom.js";
import { api } from "./api.js";
import { capital, field, form, hint, input, select, tick, toast } from "./parts.js";

const SECTIONS = {
  profile: ["The person's pace", "The wake word, and how long the box waits."],
  general: ["Language and rest", "What the box speaks and shows."],
  audio: ["Microphone and loudspeaker", "Which ones the box uses."],
  alerts: ["Calls for help", "Whose phones are told. Keep an independent call bell too."],
  mqtt: ["Lamps and plugs", "The MQTT broker. Without one, their commands are simulated."],
  infrared: ["Remote controls", "Infrared through lircd. Without it, keys are simulated."],
  web: ["Network", "Where these pages open. A wrong change can shut you out of them."],
  learning: ["Learning", "When the box learns from everyday use."],
  journal: ["Keeping recordings", "How many, and for how long."],
  hub: ["The hub", "A service that learns for many homes. It also needs consent."],
  tablet: ["Looks", "How the tablet's screen appears."],
  switch: ["The switch", "For a bad voice day: a press starts a scan, and the next takes the choice that is lit."],
};
const LABELS = {
  step_seconds: "Speed, in seconds",
  hold_seconds: "Hold time, in seconds",
  ignore_seconds: "Ignore time, in seconds",
  topic: "MQTT topic",
  payload: "MQTT message",
  tls: "TLS",
  ca_file: "CA file",
};
const CHOICES = { en: "English", hi: "Hindi", auto: "Automatic", contrast: "High contrast" };

function makeControl(spec) {
  const { type, value, secret } = spec;
  if (type === "boolean") return tick(value);
  if (spec.enum) return select(spec.enum.map((choice) => [choice, CHOICES[choice] ?? capital(choice)]), value);
  const placeholder = secret && value && "Set, and hidden";
  if (type === "array") return h("textarea", { rows: 2, placeholder, autocapitalize: "none" }, !secret && value?.join("\n"));
  if (secret) return input({ type: "password", autocomplete: "new-password", placeholder });
  if (type === "string") return input({ value });
  return input({ type: "number", value, min: spec.minimum, max: spec.maximum, step: type === "integer" ? 1 : "any" });
}

function read(spec, control) {
  const text = control.value.trim();
  if (spec.type === "boolean") return control.checked;
  if (!text) return null;
  return spec.type === "array" ? text.split(/\s+/) : spec.type === "string" ? text : Number(text);
}

export function settingsCard(name, { optional, used, fields }, open = true) {
  const [heading, about] = SECTIONS[name] ?? [capital(name)];
  const inUse = tick(used);
  const entries = fields.map((spec) => {
    const control = makeControl(spec);
    const clear = spec.secret && spec.value ? tick(false) : null;
    const label = LABELS[spec.name] ?? capital(spec.name.replaceAll("_", " "));
    const help = `${spec.description ?? ""}${spec.type === "array" ? " One on each line." : ""}`;
    const element = h("div.stack", field(label, control, help), clear && field(`Remove the ${label.toLowerCase()}`, clear));
    return { spec, control, clear, element, saved: JSON.stringify(read(spec, control)) };
  });
  const grid = h("div.fields", entries.map((entry) => entry.element));
  inUse.onchange = () => (grid.hidden = !inUse.checked);
  inUse.onchange();

  async function save() {
    const values = {};
    for (const { spec, control, clear, saved } of entries) {
      if (clear?.checked) values[spec.name] = null;
      else if (JSON.stringify(read(spec, control)) !== saved) values[spec.name] = read(spec, control);
    }
    await api("PATCH", `/settings/${name}`, { used: inUse.checked, values });
    // A section that is switched off loses its values, so all must be sent if it returns.
    for (const entry of entries) entry.saved = JSON.stringify(inUse.checked ? read(entry.spec, entry.control) : null);
    toast("Saved.");
  }

  const summary = h("summary", h("div", h("h2", heading), about && hint(about)));
  return h("details.card", { open, "data-section": name }, summary, form([optional && field("Use this", inUse), grid], "Save", save));
}
