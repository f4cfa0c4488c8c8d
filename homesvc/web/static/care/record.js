// Choosing what to record through the box's microphone, and recording the room.

import { fill, h } from "../dom.js";
import { api, at, get } from "./api.js";
import { button, card, field, form, hint, input, levelMeter, link, row, tick, title } from "./parts.js";
import { finish, runSession } from "./session.js";
import { takeList } from "./takes.js";
import { grouped } from "./words.js";

const ROOM_SECONDS = 120;

export async function show(page) {
  const query = new URLSearchParams(location.search);
  if (query.has("room")) return recordRoom(page, query);
  const { words, room } = await get("/words");
  if (query.has("words")) return runSession(page, query, words);

  const wanted = query.has("device") ? [query.get("device"), "on", "off"] : (localStorage.recording ?? "").split(",");
  const boxes = new Map(words.map(({ word, takes }) => [word, tick(takes < 3 && (takes || wanted.includes(word)))]));
  const takes = input({ type: "number", min: 1, max: 20, value: 3, required: true });
  const box = ({ word, takes }) => h("label.chip", boxes.get(word), word, takes > 0 && h("span.hint", `×${takes}`));
  function begin() {
    const chosen = [...boxes.keys()].filter((word) => boxes.get(word).checked);
    if (!chosen.length) throw new Error("Tick at least one word.");
    location.assign(at`/care/record?words=${chosen}&takes=${takes.value}`);
  }
  const groups = grouped(words).map(([heading, entries]) => h("fieldset", h("legend", heading), row(entries.map(box))));
  fill(
    page,
    title("Record", "The box records through its own microphone, so that it learns the voice as it will hear it."),
    card("Words", form([groups, field("Takes of each word", takes, "In all, with those that it has. Three is a good start.")], "Begin", begin)),
    card(
      "The room",
      h("p", "A recording of the television and the household teaches the box what to ignore."),
      room > 0 && (await takeList("_background")),
      row(link("/care/record?room", "Record the room")),
    ),
  );
}

function recordRoom(page, query) {
  const progress = h("progress", { max: ROOM_SECONDS, value: 0, "aria-label": "Time recorded", hidden: true });
  async function begin() {
    progress.hidden = false;
    const started = performance.now();
    const timer = setInterval(() => (progress.value = (performance.now() - started) / 1000), 250);
    try {
      await api("POST", "/room", { seconds: ROOM_SECONDS });
    } finally {
      clearInterval(timer);
      progress.hidden = true;
    }
    await finish(query, true);
  }
  addEventListener("pagehide", () => api("DELETE", "/draft"));
  fill(
    page,
    title("Record the room", "Put the television on, at its usual volume. The person must not speak for two minutes."),
    card(
      null,
      levelMeter(),
      progress,
      row(button("Begin", begin, { kind: ".primary", icon: "mic" }), button("Cancel", () => finish(query, false))),
      hint("Spoken commands, and the word “help”, pause meanwhile. Stay with the person."),
    ),
  );
}
