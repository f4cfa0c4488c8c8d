// The guide from an empty home to a first spoken command.

import { fill, h, icon, refill } from "../dom.js";
import { at, get } from "./api.js";
import { chip, field, hint, levelMeter, link, note, quoted, row, select, title } from "./parts.js";
import { tryButton } from "./trying.js";

const TAKES = 3;

export async function show(page, status) {
  let vocabulary = await get("/words");
  const heard = h("p.heard", { role: "status" });
  const bodies = Array.from({ length: 6 }, () => h("div.stack"));
  const names = ["Check the microphone", "Choose a first command", "Record its words", "Record the room", "Try it", "Grow from here"];
  const steps = names.map((name, place) => h("li.card", h("span.number"), h("div.stack", h("h2", name), bodies[place])));
  const meter = levelMeter((view) => refill(heard, [view.heard, view.sent], () => describe(view)));
  const phrases = vocabulary.goals.map((goal) => goal.join(" "));
  const standing = (word) => vocabulary.words.find((entry) => entry.word === word);
  const recorded = (phrase) => phrase.split(" ").every((word) => standing(word).takes);
  const first = [localStorage.firstCommand, phrases.find(recorded), "light on", phrases[0]].find((phrase) => phrases.includes(phrase));
  const choice = select(phrases.map((phrase) => [phrase, phrase]), first);
  const chooser = field("Command", choice, "Pick what the person would miss most. A lamp is a good start.");
  const unconnected = h("div", note("warn", "This command is only simulated, so nothing will move. ", h("a", { href: "/care/settings" }, "Turn on its connection"), "."));

  function step(place, done, data, make) {
    steps[place].classList.toggle("done", Boolean(done));
    refill(steps[place].firstChild, Boolean(done), () => (done ? [icon("check"), h("span.unseen", "Done")] : place + 1));
    refill(bodies[place], data, make);
  }

  function draw() {
    const goal = choice.value ? choice.value.split(" ") : [];
    const spoken = [vocabulary.wake, ...goal];
    const needed = [...new Set([...spoken, "yes", "no"])];
    const missing = needed.filter((word) => standing(word).takes < TAKES);
    const learned = goal.length > 0 && spoken.every((word) => standing(word).learned);
    const begun = needed.some((word) => standing(word).takes);
    const fault = status.problems.microphone;
    const simulated = vocabulary.simulated.includes(choice.value);
    const opposite = { on: "off", off: "on" }[goal.at(-1)];
    const next = [opposite, "back", "help"].filter((word) => standing(word)?.takes < TAKES);

    step(0, !fault && begun, fault, () => [
      h("p", "Put the microphone near the person, and away from the television. The bar should jump when they speak."),
      meter,
    ]);
    unconnected.hidden = !simulated;
    step(1, goal.length && begun && !simulated, null, () =>
      goal.length
        ? [chooser, unconnected, row(link("/care/devices", "Set up devices"), tryButton(() => choice.value.split(" "), () => vocabulary.guarded.includes(choice.value), "Send it now"))]
        : [h("p", "There is no device yet."), row(link("/care/devices", "Add a device", ".primary"))],
    );
    step(2, goal.length && !missing.length, [needed, missing, begun], () => [
      h("p", `The person says each of these words ${TAKES} times, in their own way. Any sound that they can repeat will do.`),
      row(needed.map(chip)),
      goal.length > 0 && missing.length > 0 &&
        row(link(at`/care/record?words=${needed}&takes=${TAKES}&then=start`, begun ? "Carry on recording" : "Record these words", ".primary")),
    ]);
    step(3, vocabulary.room, vocabulary.room, () => [
      h("p", "Two minutes of the television, with the person silent, teach the box what to ignore. This can wait until later."),
      !vocabulary.room && row(link("/care/record?room&then=start", "Record the room")),
    ]);
    step(4, status.started, [learned, spoken, status.started, simulated], () =>
      learned
        ? [
            h("p", "Ask the person to say these words, with a pause after each:"),
            row(spoken.map(chip)),
            heard,
            status.started && note("good", simulated ? "The box has understood its first spoken command." : "The first spoken command has worked."),
          ]
        : hint("This comes once the box has learned the words."),
    );
    step(5, false, [learned, next], () => [
      h("p", "A word works as soon as it is recorded, so add a few at a time. Until then, its button and the switch reach it."),
      row(
        learned && next.length > 0 && link(at`/care/record?words=${next}&takes=${TAKES}&then=start`, `Record ${quoted(next)}`),
        link("/care/record", "Record more words"),
        link("/care/tablet", "Set up the tablet"),
      ),
    ]);
  }

  choice.onchange = () => {
    localStorage.firstCommand = choice.value;
    draw();
  };
  addEventListener("status", async ({ detail }) => {
    status = detail;
    if (!status.started) vocabulary = await get("/words");
    draw();
  });
  draw();
  fill(page, title("Start", "A few words are enough for a first command. Stop whenever the person tires: nothing is lost."), h("ol.steps", steps));
}

function describe({ heard, sent }) {
  if (sent?.outcome) return `${quoted(sent.words.join(" "))}: ${sent.outcome}.`;
  return heard?.words.length ? `The box heard ${quoted(heard.words)}.` : "The box is listening.";
}
