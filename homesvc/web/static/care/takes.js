// The recordings that the box learns one word from.

import { h } from "../dom.js";
import { api, at, get } from "./api.js";
import { askFirst, button, playButton, row } from "./parts.js";

export const takePath = (take) => `/takes/${take.split("/").map(encodeURIComponent).join("/")}`;

export async function takeList(word) {
  const lines = (await get(at`/takes/${word}`)).map((take, place) => {
    const name = `take ${place + 1}${take.split("/")[0] === word ? "" : ", second form"}`;
    const discard = () => api("DELETE", takePath(take)).then(() => line.remove());
    const ask = () => askFirst(`Delete ${name}?`, "It cannot be brought back. The box forgets it when it next learns.", "Delete", discard);
    const buttons = row(playButton(takePath(take), `Play ${name}`), button("Delete", ask, { icon: "trash-2", name: `Delete ${name}` }));
    const line = h("li.between", h("span.first-capital", name), buttons);
    return line;
  });
  return h("ul.list", lines);
}
