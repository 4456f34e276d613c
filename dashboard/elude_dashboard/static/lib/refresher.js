import { here } from "./address.js";
import { $$, toast } from "./dom.js";
import { request } from "./http.js";
import { swapParts } from "./parts.js";

const PAUSE_SECONDS = 2;

/** Runs `load` now and then, one at a time, while it answers true and the tab is in view. */
export class Refresher {
  #timer;
  #busy = false;
  #again = false;
  #failed = false;

  /** `gaveUp` is called upon a refusal that asking again would not change. */
  constructor(load, gaveUp = () => {}) {
    this.load = load;
    this.gaveUp = gaveUp;
    document.addEventListener("visibilitychange", () => document.hidden || this.now());
  }

  later(seconds = 0) {
    this.#timer ??= setTimeout(
      () => document.hidden ? this.#timer = undefined : this.now(),
      1000 * Math.max(seconds, PAUSE_SECONDS),
    );
  }

  async now() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#again = this.#busy;
    if (this.#busy) return;
    this.#busy = true;
    try {
      if (await this.load()) this.later();
      if (this.#failed) toast();
      this.#failed = false;
    } catch (error) {
      if (error.status === undefined) throw error;
      this.#failed = true;
      toast(error.passing ? `${error.message} This page keeps trying.` : error.message);
      for (const waiting of $$(".loading")) waiting.textContent = error.message;
      if (error.passing) this.later();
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
    return true;
  });
  refresher.later();
  return refresher;
}
