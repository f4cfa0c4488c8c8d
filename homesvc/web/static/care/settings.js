// The person's timings, the box's connections, and who may have the recordings.

import { fill, h } from "../dom.js";
import { api, get } from "./api.js";
import { settingsCard } from "./forms.js";
import { askFirst, button, card, dialog, field, form, hint, input, note, row, title, toast, when } from "./parts.js";

const PURPOSES = {
  hub: ["The hub", "A service outside the home keeps the recordings, and sends back a better model."],
  research: ["Research", "Researchers may have the recordings, under a made-up name. A voice can still identify a person."],
};

export async function show(page) {
  const sharing = h("ul.list");

  function line([purpose, consent]) {
    const [name, meaning] = PURPOSES[purpose];
    const change = async (method, body) => {
      await api(method, `/consent/${purpose}`, body);
      await draw();
      toast(method === "PUT" ? "Consent is recorded." : "Consent is withdrawn.");
    };
    function give() {
      const by = input({ required: true, maxlength: 200, autocapitalize: "words" });
      const fields = [h("p", meaning), field("Who agrees", by, "The person, or whoever may decide for them. The name and date are recorded.")];
      dialog(`Share with ${name.toLowerCase()}?`, (close) => form(fields, "Record consent", () => change("PUT", { by: by.value }).then(close)));
    }
    const state = consent ? `${consent.by} agreed on ${when(Date.parse(consent.given) / 1000)}.` : "Not shared.";
    return h(
      "li.between",
      h("div.grow", h("p", h("b", `${name}: `), state), hint(meaning)),
      consent
        ? button("Withdraw", () => change("DELETE"), { name: `Withdraw consent for ${name}` })
        : button("Give consent", give, { name: `Give consent for ${name}` }),
    );
  }

  async function draw() {
    fill(sharing, Object.entries(await get("/consent")).map(line));
  }

  const warning = "Every take, recording and model is deleted, here and at the hub. The box then understands no word until they are recorded again. This cannot be undone.";
  const erased = h("div.stack", { role: "status" });
  const erase = () =>
    askFirst("Delete the person's whole voice?", warning, "Delete everything", async () => {
      const cautions = await api("DELETE", "/voice");
      fill(erased, note("good", "The voice is deleted from the box."), cautions.map((text) => note("warn", text)));
      await draw();
    });
  const [settings] = await Promise.all([get("/settings"), draw()]);
  const sections = Object.entries(settings).filter(([name]) => !["tablet", "switch"].includes(name));
  fill(
    page,
    title("Settings", "Saving changes the box's files, and works at once. A mistake is refused, and nothing changes."),
    sections.map(([name, section]) => settingsCard(name, section, false)),
    card("Sharing the voice", h("p", "No recording leaves the home without consent. The person can end it alone, with “voice private”."), sharing, row(button("Delete the whole voice", erase, { icon: "trash-2" })), erased),
  );
}
