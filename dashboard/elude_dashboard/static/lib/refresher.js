import { here } from "./address.js";
import { $, $$ } from "./dom.js";
import { request } from "./http.js";
import { swapParts } from "./parts.js";

export const PAUSE_SECONDS = 2;
/** Between looks at what has ended, but may yet be extended, edited or deleted. */
export const IDLE_SECONDS = 5;
const ACCESS_LOST = [401, 403, 404];

/** Says why the page is out of date for as long as it is, and withdraws the controls that would fail. */
function showTrouble(error) {
  const notice = $("#trouble");
  const cause = error?.status === 404 && notice.dataset.gone || error?.message;
  const text = error ? `${cause} ${error.passing ? "This page keeps trying." : "This page is no longer updated."}` : "";
  if (notice.textContent === text) return;
  Object.assign(notice, { textContent: text, hidden: !error });
  const trouble = error?.passing ? "passing" : ACCESS_LOST.includes(error?.status) && "lasting";
  if (trouble) document.body.dataset.trouble = trouble;
  else delete document.body.dataset.trouble;
  for (const actions of $$(".actions")) actions.inert = Boolean(trouble);
  if (trouble === "lasting") $(".actions dialog[open]")?.close();
  for (const waiting of $$(".plot .loading, #placeholder")) waiting.textContent = cause ?? "";
}

/** Runs `load` while the tab is in view, one at a time. It answers with the seconds until its next turn, if any. */
export class Refresher {
  #timer;
  #due = Infinity;
  #busy = false;
  #again = false;

  /** `gaveUp` is called upon a refusal that asking again would not change. */
  constructor(load, gaveUp = () => {}) {
    this.load = load;
    this.gaveUp = gaveUp;
    document.addEventListener("visibilitychange", () => document.hidden || this.now());
  }

  /** Of several wishes, the earliest holds. */
  later(seconds = 0) {
    const delay = 1000 * Math.max(seconds, PAUSE_SECONDS);
    if (performance.now() + delay >= this.#due) return;
    this.#due = performance.now() + delay;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => document.hidden || this.now(), delay);
  }

  async now() {
    clearTimeout(this.#timer);
    this.#due = Infinity;
    this.#again = this.#busy;
    if (this.#busy) return;
    this.#busy = true;
    try {
      const seconds = await this.load();
      if (seconds) this.later(seconds);
      showTrouble();
    } catch (error) {
      if (error.status === undefined) throw error;
      showTrouble(error);
      if (error.passing) this.later(error.retryAfter);
      else this.gaveUp();
    } finally {
      this.#busy = false;
      if (this.#again) this.now();
    }
  }
}

/** Keeps a page's parts current by fetching the page again. */
export function pageRefresher(swapped = () => {}) {
  const refresher = new Refresher(async () => {
    await swapParts(await request(here()));
    swapped();
    return PAUSE_SECONDS;
  });
  refresher.later();
  return refresher;
}
