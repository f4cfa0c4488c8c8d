// Listening to what the box heard. One click corrects a recording's label, or deletes it.

import { fill, h } from "../dom.js";
import { api, at, get } from "./api.js";
import { button, card, dialog, hint, playButton, quoted, row, title, toast, when } from "./parts.js";

const LISTS = {
  doubtful: ["Doubtful", "The box is unsure what these were, so it does not learn from them until you say."],
  recent: ["All", "Everything that was said to the box, newest first."],
  sample: ["Picked by lot", "Checking a few of these shows whether the box's figures can be trusted."],
};

export async function show(page) {
  const asked = new URLSearchParams(location.search).get("show");
  const kind = Object.hasOwn(LISTS, asked) ? asked : "doubtful";
  const list = h("ul.list");
  const end = h("div");

  async function load(before) {
    const { utterances, more, words } = await get(at`/utterances?show=${kind}` + (before ? at`&before=${before}` : ""));
    const lines = utterances.map((utterance) => line(utterance, words));
    if (before) list.append(...lines);
    else fill(list, lines);
    const next = kind === "recent" ? ["Show older ones", utterances.at(-1)?.number] : ["Show what is left to check"];
    const showMore = async () => (await load(next[1]))?.querySelector("button").focus();
    fill(end, more ? button(next[0], showMore) : !list.children.length && h("p.empty", "There is nothing here to listen to."));
    return lines[0];
  }

  await load();
  const tabs = Object.entries(LISTS).map(([name, [text]]) => h("a", { href: `?show=${name}`, "aria-current": name === kind && "true" }, text));
  fill(page, title("Review", "Listen, and choose what the person meant. The box learns from your answer."), h("div.tabs", tabs), card(null, hint(LISTS[kind][1]), list, end));
}

function line(utterance, words) {
  const { id, word, guesses, heard_in } = utterance;
  let chosen = utterance.label_source === "caretaker" ? utterance.label : undefined;
  const offered = [...new Set([utterance.label, word, ...guesses.map((guess) => guess.word)])].filter(Boolean).slice(0, 3);
  const choices = h("div.row.choices", { role: "group", "aria-label": "What was meant" });

  async function choose(meant) {
    await api("PUT", at`/utterances/${id}/label`, { word: meant });
    chosen = meant;
    if (meant && !offered.includes(meant)) offered.push(meant);
    draw();
    toast(meant ? `Labelled as ${quoted(meant)}.` : "Labelled as not a word.");
  }

  const refocus = () => choices.querySelector("[aria-pressed=true]").focus();
  const chooseOther = () =>
    dialog("Which word was it?", (close) => row(words.map((other) => button(other, () => choose(other).then(close).then(refocus)))));

  function draw() {
    const option = (meant) => {
      const made = button(meant ?? "Not a word", () => choose(meant).then(refocus), { icon: meant === chosen && "check" });
      made.setAttribute("aria-pressed", meant === chosen);
      return made;
    };
    fill(choices, [...offered, null].map(option), button("Another…", chooseOther));
  }

  async function erase() {
    await api("DELETE", at`/utterances/${id}`);
    (item.nextElementSibling ?? item.previousElementSibling)?.querySelector("button").focus();
    item.remove();
    toast("Deleted.");
  }

  draw();
  const time = when(utterance.at);
  const place = heard_in === null ? "while asleep" : heard_in ? `in the ${heard_in} menu` : "in the main menu";
  const guess = utterance.label && utterance.label !== word && chosen === undefined && `, probably ${quoted(utterance.label)}`;
  const item = h(
    "li.utterance",
    playButton(at`/utterances/${id}/audio`, `Play the recording of ${time}`, ""),
    h("div", h("b", word ? `Heard ${quoted(word)}` : "Heard no word", guess), hint(`${time}, ${place}`)),
    choices,
    button("", erase, { icon: "trash-2", name: `Delete the recording of ${time}` }),
  );
  return item;
}
