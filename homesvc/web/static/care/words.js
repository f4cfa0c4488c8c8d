// How well each word is recognised, and what to do about the weak ones.

import { fill, h } from "../dom.js";
import { at, get } from "./api.js";
import { button, card, chip, count, dialog, hint, link, note, percent, quoted, row, title } from "./parts.js";
import { takeList } from "./takes.js";

/** [heading, entries] pairs. */
export function grouped(words) {
  const groups = [...new Set(words.map((entry) => entry.group))];
  return groups.map((group) => [group, words.filter((entry) => entry.group === group)]);
}

export async function show(page) {
  async function draw() {
    const { words } = await get("/words");
    const troubled = words.filter((entry) => entry.trouble);
    const recorded = words.filter((entry) => entry.takes || entry.second_takes);
    fill(
      page,
      title("Words", `${recorded.length} of ${words.length} words are recorded. A word is only a label: its sound can be anything that the person can repeat.`),
      troubled.length > 0 && card("Needs attention", h("ul.list", troubled.map(line))),
      grouped(words).map(([heading, entries]) => {
        const missing = entries.filter((entry) => !recorded.includes(entry));
        const fine = entries.filter((entry) => recorded.includes(entry) && !entry.trouble);
        const record = ({ word }) => h("a", { href: at`/care/record?words=${word}&takes=3&then=words` }, h("span.unseen", "Record "), chip(word));
        return (fine.length > 0 || missing.length > 0) && card(
          heading,
          fine.length > 0 && h("ul.list", fine.map(line)),
          missing.length > 0 && [hint("Not recorded yet. Choose one to record it:"), row(missing.map(record))],
        );
      }),
    );
  }
  addEventListener("learned", draw);
  await draw();
}

function line(entry) {
  const { word, takes, second_takes, learned, right, basis, mistakes, advice, trouble } = entry;
  const evidence = basis === "use" ? `in its last ${entry.count} uses` : `judged from ${count(entry.count, "take")}`;
  const score = right === null
    ? hint(learned ? "Too few takes to judge." : "Not learned yet.")
    : [h("meter", { value: right, low: 0.8, optimum: 1, "aria-label": `Accuracy of ${word}` }), h("p", h("b", percent(right)), h("span.hint", ` right, ${evidence}`))];
  const mistaken = mistakes.map((mistake) => `${mistake.word ? `taken for ${quoted(mistake.word)}` : "not recognised"} ${percent(mistake.share)}`);
  return h(
    "li.word",
    h("div", chip(word)),
    h("div.score", score, mistaken.length > 0 && hint(`Otherwise ${mistaken.join(", ")}.`)),
    button(count(takes + second_takes, "take"), () => improve(entry), { icon: "pencil", name: `${count(takes + second_takes, "take")} of ${word}: change` }),
    advice && note(trouble ? "warn" : "info", advice),
  );
}

async function improve({ word, takes, second_takes }) {
  const record = (options) => at`/care/record?words=${word}&then=words&` + options;
  const way = (href, text, help) => h("li", link(href, text), hint(help));
  const list = await takeList(word);
  dialog(quoted(word), () => [
    h(
      "ul.ways",
      way(record(`takes=${takes + 3}`), "Record more takes", "Best when the voice has changed a little, or the word is often missed."),
      way(record("takes=3&replace"), "Replace its sound", "The old takes are retired as soon as the first new one is kept."),
      way(record(`takes=${second_takes + 3}&form=2`), "Record a second form", "For another way of saying it, as with a ventilator mask on. Both then work."),
    ),
    h("h3", "Its takes"),
    list,
  ]);
}
