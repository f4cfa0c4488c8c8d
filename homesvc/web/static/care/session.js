// A recording session: prompt, take, play back, redo, rest. Each take is kept at once.

import { fill, h, wordIcon } from "../dom.js";
import { api } from "./api.js";
import { button, card, field, hint, hush, input, levelMeter, note, playButton, row, tick, title } from "./parts.js";
import { takePath } from "./takes.js";

const BETWEEN_TAKES_MS = 1500;

/** Gives the microphone back, has the box learn what is new, and leaves the page. */
export async function finish(query, learn) {
  await api("DELETE", "/draft");
  if (learn) await api("POST", "/training");
  location.assign(query.get("then") === "start" ? "/care/start" : "/care/words");
}

/** One take of every word first, so that a short session already gives a working box. */
function makePlan(query, words) {
  const wanted = query.get("words").split(",");
  const has = (entry) => (query.has("replace") ? 0 : query.has("form") ? entry.second_takes : entry.takes);
  const entries = wanted.flatMap((word) => words.filter((entry) => entry.word === word));
  const rounds = Array.from({ length: Math.min(Number(query.get("takes")), 100) }, (_, round) => round);
  return rounds.flatMap((round) => entries.filter((entry) => has(entry) <= round).map((entry) => entry.word));
}

export function runSession(page, query, words) {
  let plan = makePlan(query, words);
  let done = 0;
  let changed = false;
  let earlier = null; // The take that a redo replaces, once the new one is safe.
  let timer;
  localStorage.recording = query.get("words");

  const place = h("p.hint");
  const progress = h("progress", { "aria-label": "Takes recorded" });
  const prompt = h("p.prompt");
  const state = h("div.state", { role: "status" });
  const buttons = row();
  const hands = tick(localStorage.byItself === "true");
  const pause = input({ type: "number", min: 0.3, max: 5, step: 0.1, value: localStorage.pause ?? 1.5 });
  hands.onchange = () => (localStorage.byItself = hands.checked);
  pause.onchange = () => (localStorage.pause = pause.value);
  let recording = false;
  const meter = levelMeter((view) => recording && view.cue && fill(state, h("b.now", "Say it now.")));
  const stop = (text, kind) => button(text, () => finish(query, changed), { kind });
  const rest = () => stop("Rest");
  const primary = (text, work) => button(text, work, { kind: ".primary", icon: "mic" });

  function offer(word, message, ...choices) {
    clearTimeout(timer);
    fill(place, `${done} of ${done + plan.length} takes`);
    Object.assign(progress, { max: done + plan.length || 1, value: done });
    fill(prompt, word && [wordIcon(word), word]);
    fill(state, message);
    fill(buttons, choices).querySelector("button")?.focus();
  }

  function ready(word, message) {
    offer(word, message, primary("Record", () => record(word)), button("Skip this word", () => skip(word)), rest());
  }

  function skip(word) {
    plan = plan.filter((other) => other !== word);
    earlier = null;
    if (plan.length) ready(plan[0], "Press Record when the person is ready.");
    else offer(null, "There is nothing more to record.", stop("Finish", ".primary"));
  }

  async function record(word) {
    hush();
    offer(word, "Get ready…", rest());
    recording = true;
    try {
      const { warning } = await api("POST", "/draft", { word, pause: Number(pause.value) || 1.5 });
      recording = false;
      if (!warning) return await keep(word);
      const others = [playButton("/draft", null, "Play back"), button("Keep it anyway", () => keep(word)), button("Skip this word", () => skip(word))];
      offer(word, note("warn", warning), primary("Try again", () => record(word)), others, rest());
    } catch (error) {
      recording = false;
      ready(word, note("bad", error.message));
    }
  }

  async function keep(word) {
    const take = await api("POST", "/takes", { word, form: Number(query.get("form") ?? 1), replace: query.has("replace") });
    changed = true;
    query.delete("replace");
    history.replaceState(null, "", `?${query}`);
    if (earlier && earlier !== take) await api("DELETE", takePath(earlier));
    earlier = null;
    plan.shift();
    done += 1;

    function redo() {
      earlier = take;
      plan.unshift(word);
      done -= 1;
      return record(word);
    }
    const play = playButton(takePath(take), null, "Play back");
    play.addEventListener("click", () => clearTimeout(timer));
    const again = [play, button("Redo", redo, { icon: "repeat" })];
    if (!plan.length) return offer(word, note("good", "Kept. That was the last take."), stop("Finish", ".primary"), again);
    offer(word, note("good", "Kept."), primary(`Next: ${plan[0]}`, () => record(plan[0])), again, rest());
    if (hands.checked) timer = setTimeout(() => record(plan[0]), BETWEEN_TAKES_MS);
  }

  addEventListener("pagehide", () => api("DELETE", "/draft"));
  const heading = query.has("replace") ? "Record a new sound" : query.has("form") ? "Record a second form" : "Record";
  fill(
    page,
    title(heading, "Keep the room quiet. The person says the word once, when asked. The tablet shows it too."),
    h("section.card.studio", place, progress, prompt, meter, state, buttons),
    card(
      null,
      field("Go on to the next word by itself", hands),
      field("Seconds of quiet that end a take", pause, "Make it longer if the person pauses inside a word."),
      hint("Spoken commands, and the word “help”, pause while you record. They return when you rest, or after half a minute."),
    ),
  );
  skip(null);
}
