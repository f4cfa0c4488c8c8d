// Pairing tablets, and how the tablet and the switch behave.

import { fill, h, refill } from "../dom.js";
import { api, at, get } from "./api.js";
import { settingsCard } from "./forms.js";
import { askFirst, button, card, dialog, field, form, hint, input, link, note, row, select, title, when } from "./parts.js";

export async function show(page) {
  const list = h("ul.list");
  const pairing = h("div.stack");
  const name = input({ value: "Tablet", maxlength: 60, autocapitalize: "sentences" });
  let closeInvitation = () => {};
  let known = null;

  async function invite() {
    const { code, minutes, links } = await api("POST", "/tablets", { name: name.value });
    const address = select(links.map(({ address }, place) => [place, address]));
    const picture = h("img.qr", { alt: "A QR code that opens the address and enters the code" });
    address.onchange = () => (picture.src = links[address.value].qr);
    address.onchange();
    dialog("Pair the tablet", (close) => {
      closeInvitation = close;
      return [
        h("p", "Point the tablet's camera at this, or open the address in its browser and type the code."),
        picture,
        h("p.code", `${code.slice(0, 3)} ${code.slice(3)}`),
        field("Address", address, `The code works once, for ${minutes} minutes. If the tablet cannot open one address, choose another.`),
      ];
    });
  }

  function line({ id, name, at: time }) {
    const revoke = () => askFirst(`Revoke ${name}?`, "It stops showing the words at once, until it is paired again.", "Revoke", () => api("DELETE", at`/tablets/${id}`).then(draw));
    return h("li.between", h("div.grow", h("b", name), hint(`Paired ${when(time)}`)), button("Revoke", revoke, { name: `Revoke ${name}` }));
  }

  async function open() {
    await api("PATCH", "/settings/web", { values: { host: "0.0.0.0" } });
  }

  async function draw() {
    const { tablets, reachable } = await get("/tablets");
    if (known !== null && tablets.length > known) closeInvitation();
    known = tablets.length;
    refill(list, tablets, () => tablets.map(line));
    refill(pairing, reachable, () =>
      reachable
        ? form(field("A name for the new tablet", name), "Get a code", invite)
        : [
            note("info", "These pages open only on the box itself. A tablet needs them on the home network, where it must be paired and you must sign in."),
            row(button("Open to the home network", open, { kind: ".primary" })),
          ],
    );
  }

  const [settings] = await Promise.all([get("/settings"), draw()]);
  addEventListener("status", draw);
  fill(
    page,
    title("Tablet", "A paired tablet shows the words and has their buttons. It cannot play recordings or change settings."),
    card("Pairing", list, pairing, row(link("/", "See the tablet's screen"))),
    settingsCard("tablet", settings.tablet),
    settingsCard("switch", settings.switch),
  );
}
