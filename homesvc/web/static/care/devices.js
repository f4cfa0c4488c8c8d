// Each device's commands: trying them, and changing them.

import { fill, h, wordIcon } from "../dom.js";
import { addingCard } from "./adding.js";
import { api, at, get } from "./api.js";
import { commandFields } from "./command.js";
import { askFirst, button, count, dialog, field, form, hint, note, quoted, row, title, toast } from "./parts.js";
import { tryButton } from "./trying.js";

export async function show(page) {
  const list = h("div.stack");
  const news = h("div.stack", { role: "status" });

  /** Draws the devices afresh, with `word` open and the box's advice above it. */
  async function draw(word, advice = []) {
    const devices = await get("/devices");
    fill(list, devices.map((device) => section(device, device.word === word, draw)));
    fill(news, advice.map((text) => (text instanceof Node ? text : note("warn", text))));
    list.querySelector("[open] summary")?.focus();
    if (advice.length) news.scrollIntoView({ block: "center" });
  }

  await draw();
  fill(page, title("Devices", "Each device is a word, and its commands are the words that follow it. A change works at once."), news, list, addingCard(draw));
}

function section(device, open, draw) {
  const { word, name, commands } = device;
  const lone = commands[0].goal.length === 1;
  const remove = () =>
    askFirst(`Remove ${name}?`, "Its commands stop working. Its file and its recorded words are kept.", "Remove", async () => {
      toast(`Removed. Its file is now devices/${await api("DELETE", at`/devices/${word}`)}.`);
      await draw();
    });
  return h(
    "details.card.device",
    { open },
    h("summary", h("span.disc", wordIcon(word)), h("h2", name), h("span.hint", `${quoted(word)}, ${count(commands.length, "command")}`)),
    h("ul.list", commands.map((command) => line(device, command, lone, draw))),
    row(
      !lone && button("Add a command", () => edit(device, null, draw), { icon: "plus" }),
      button("Edit its file", () => editFile(device, draw)),
      button("Remove the device", remove, { icon: "trash-2" }),
    ),
  );
}

function line(device, command, lone, draw) {
  const phrase = command.goal.join(" ");
  const sends = command.steps ? count(command.steps.length, "step") : command.key ?? `${command.topic ?? ""} ${command.payload ?? ""}`;
  const [test, outcome] = tryButton(() => command.goal, () => command.guarded, "Test", `Test ${phrase}`);
  const change = !lone && button("Edit", () => edit(device, command, draw), { name: `Edit ${phrase}` });
  return h("li.between", h("div.grow", h("b", phrase), hint(sends, command.guarded && " · asks first")), row(test, change), outcome);
}

function edit(device, command, draw) {
  const old = command?.goal.slice(1).join(" ");
  const fields = commandFields(device.word, command, device);
  dialog(command ? `Edit ${quoted(command.goal.join(" "))}` : `A new command for ${device.name}`, (close) => {
    async function save(change) {
      const advice = await api("PATCH", at`/devices/${device.word}/commands`, { old, ...change });
      close();
      toast("Saved.");
      await draw(device.word, advice);
    }
    const ask = () => askFirst(`Delete ${quoted(command.goal.join(" "))}?`, "Its recorded words are kept.", "Delete", () => save({}));
    return form(fields.elements, "Save", () => save(fields.read()), command && button("Delete", ask, { icon: "trash-2" }));
  });
}

async function editFile(device, draw) {
  const path = at`/devices/${device.word}/text`;
  const old = await get(path);
  const text = h("textarea", { rows: 18, spellcheck: "false", autocapitalize: "none", wrap: "off" }, old);
  dialog(device.name, (close) =>
    form(field(`devices/${device.word}.toml`, text, "Its name, steps and state reports are set here. It is checked before it is saved."), "Save", async () => {
      const advice = await api("PUT", path, { old, new: text.value });
      close();
      toast("Saved.");
      await draw(device.word, advice);
    }),
  );
}
