// How the weeks have gone, and what each round of learning changed.

import { fill, h } from "../dom.js";
import { api, get } from "./api.js";
import { askFirst, button, card, hint, note, percent, quoted, row, title, when } from "./parts.js";
import { plot } from "./plot.js";

const KINDS = {
  enrolled: "Learned from recorded takes",
  adapted: "Learned from everyday use",
  "from hub": "Learned at the hub",
  kept: "No change",
  "rolled back": "Went back",
  forgot: "Forgot deleted recordings",
};
const SHOWN = 14;
const days = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });

const start = (path, body) => api("POST", path, body).then(() => dispatchEvent(new Event("working")));

export async function show(page) {
  async function draw() {
    const { weeks, advice, changes, versions } = await get("/progress");
    const shown = changes.filter((change, place) => place < SHOWN || (versions.includes(change.version) && change.kind !== "kept"));
    const restorable = (change) => change.kind !== "kept" && change.version !== changes[0].version && versions.includes(change.version);
    fill(
      page,
      title("Progress", "How well it has gone over the last twelve weeks. A task is one thing that the person set out to do."),
      advice.map(({ kind, text }) => note({ "add words": "good", sample: "info" }[kind] ?? "warn", text)),
      weeks.some((week) => week.tasks) ? plots(weeks) : card(null, h("p.empty", "The plots begin with the first spoken command.")),
      card(
        "Learning",
        h("p", "The box learns from everyday use by itself, and keeps the old model unless the new one does at least as well."),
        row(button("Learn now", () => start("/adaptation"))),
        shown.length > 0 && h("ul.list", shown.map((change) => line(change, restorable(change)))),
      ),
    );
  }
  addEventListener("learned", draw);
  await draw();
}

function plots(weeks) {
  const name = (week) => days.format(1000 * (week.start + 7 * 86400));
  const series = (measure) => weeks.map((week) => ({ name: name(week), value: week.tasks ? week[measure] / week.tasks : null }));
  const [success, effort] = [series("succeeded"), series("words")];
  const decimal = (value) => value.toFixed(1);
  const figure = (heading, points, top, format) => {
    const latest = points.filter((point) => point.value !== null).at(-1);
    const summary = `in the week to ${latest.name}`;
    return card(heading, h("p", h("b.figure", format(latest.value)), h("span.hint", ` ${summary}`)), plot(`${heading}, by week. The table below has the figures.`, points, top, format));
  };
  const lines = weeks.map((week, place) => week.tasks > 0 &&
    h("tr", h("th", { scope: "row" }, name(week)), [week.tasks, percent(success[place].value), decimal(effort[place].value)].map((cell) => h("td", cell))),
  );
  const head = h("tr", ["Week to", "Tasks", "Succeeded", "Words per task"].map((text) => h("th", { scope: "col" }, text)));
  return [
    h(
      "div.pair",
      figure("Tasks that succeeded", success, 1, percent),
      figure("Words per task", effort, 2 * Math.ceil(Math.max(...effort.map((point) => point.value)) / 2), decimal),
    ),
    h("details.card", h("summary", "The figures as a table"), h("table", h("thead", head), h("tbody", lines))),
  ];
}

function line({ at, kind, version, summary, better, worse }, restorable) {
  const explanation = "The box will recognise words as it did after this change. No recording is deleted.";
  const goBack = () => askFirst(`Go back to ${when(at)}?`, explanation, "Go back", () => start("/rollback", { version }));
  return h(
    "li.between",
    h(
      "div.grow",
      h("p", h("b", KINDS[kind] ?? kind), h("span.hint", ` ${when(at)}`)),
      h("p", summary),
      better.length > 0 && hint(`Better: ${quoted(better)}.`),
      worse.length > 0 && hint(`Worse: ${quoted(worse)}.`),
    ),
    restorable && button("Go back to this", goBack, { icon: "undo-2", name: `Go back to this, of ${when(at)}` }),
  );
}
