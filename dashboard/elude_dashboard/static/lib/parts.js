// Bringing a page up to date without disturbing its reader.

import { $, $$, keepingFocus } from "./dom.js";
import { showLocalTimes } from "./times.js";

const lastSeen = new Map();

/** Replaces each `data-part` by its namesake in the server's HTML, keeping what the reader opened or scrolled. */
export async function swapParts(html) {
  // A click is lost if its target is replaced between press and release.
  for (let waited = 0; waited < 20 && $("[data-part] :active"); waited++) {
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  for (const fresh of $$("[data-part]", new DOMParser().parseFromString(html, "text/html"))) {
    const part = document.getElementById(fresh.id);
    if (!part || lastSeen.get(fresh.id) === fresh.innerHTML) continue;
    lastSeen.set(fresh.id, fresh.innerHTML);
    const kept = $$("details[id], .scrolls[id]", part).map(({ id, open, scrollTop, scrollLeft }) => {
      return [id, { open, scrollTop, scrollLeft }];
    });
    keepingFocus(part, () => {
      part.replaceChildren(...fresh.childNodes);
      for (const [id, state] of kept) Object.assign(document.getElementById(id) ?? {}, state);
    });
  }
  showLocalTimes();
}

export function showStatus({ status, waiting }) {
  const [pill, word] = [$("#status .status"), waiting ? "waiting" : status];
  if (pill.dataset.status === word) return;
  pill.textContent = pill.dataset.status = word;
  keepingFocus($(".actions"), () => {
    for (const control of $$("[data-when]")) control.hidden = !control.dataset.when.split(" ").includes(status);
  });
}
