// Downloads are buttons: as links they would need the browser's key, which nothing that can be copied may hold.

import { queryOf, wholeQuery } from "./address.js";
import { h, toast } from "./dom.js";
import { request } from "./http.js";
import { withKey } from "./key.js";

const MIDDLE_BUTTON = 1;
const LONGEST_WAIT_SECONDS = 10;

const underWay = new Set();

/** Waits its turn on a busy server, and says why if it fails, neither of which the browser would do. */
async function fetchAndSave(url) {
  if (underWay.has(url)) return;
  underWay.add(url);
  toast("Preparing the download…");
  try {
    const file = await request(url, { asFile: true });
    const href = URL.createObjectURL(file);
    h("a", { href, download: file.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    toast();
  } catch ({ message, retryAfter }) {
    const waits = retryAfter > 0 && retryAfter <= LONGEST_WAIT_SECONDS;
    toast(waits ? "The server is busy. The download starts as soon as it has room." : message);
    if (waits) setTimeout(() => fetchAndSave(url), 1000 * retryAfter);
  } finally {
    underWay.delete(url);
  }
}

/** Starts the buttons of the `save` macro. `shown` gives the parts of the view that differ from the address. */
export function startDownloads(shown) {
  function download({ target, button, detail }) {
    const dataset = target.closest("[data-download]")?.dataset;
    if (!dataset || button > MIDDLE_BUTTON || detail > 1) return;
    const url = dataset.download + ("viewed" in dataset ? queryOf({ ...wholeQuery(), ...shown() }) : "");
    if ("streamed" in dataset) h("a", { href: withKey(url), download: "" }).click();
    else fetchAndSave(url);
  }
  for (const type of ["click", "auxclick"]) document.addEventListener(type, download);
}
