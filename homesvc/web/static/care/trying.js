// The button that sends a command for real, and tells what came of it.

import { fill, h } from "../dom.js";
import { api } from "./api.js";
import { askFirst, button, quoted } from "./parts.js";

const OUTCOMES = {
  sent: ["good", "Sent. Check that it happened."],
  confirmed: ["good", "Done. The device says so."],
  simulated: ["warn", "Only simulated. Turn on its connection in Settings."],
  failed: ["bad", "Failed."],
};

/** `goal()` gives the words. `guarded()` says whether the command needs a yes. */
export function tryButton(goal, guarded, text, name) {
  const result = h("p.outcome", { role: "status" });
  async function send() {
    fill(result);
    const { outcome, reason } = await api("POST", "/do", { goal: goal() });
    const [tone, sentence] = OUTCOMES[outcome];
    result.className = `outcome ${tone}`;
    fill(result, sentence, " ", reason);
  }
  const ask = () => askFirst(`Send ${quoted(goal().join(" "))}?`, "This command always asks first.", "Send it", send);
  return [button(text, () => (guarded() ? ask() : send()), { name }), result];
}
