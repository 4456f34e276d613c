// Downloads are buttons: as links they would need the browser's key, which nothing that can be copied may hold.

import { queryOf, wholeQuery } from "./address.js";
import { h } from "./dom.js";
import { withKey } from "./key.js";

const MIDDLE_BUTTON = 1;

/** A button with `data-viewed` saves what the page shows. `shown` gives any of that which the address does not say. */
export function startDownloads(shown) {
  function download({ target, button }) {
    const { download: url, viewed } = target.closest("[data-download]")?.dataset ?? {};
    if (!url || button > MIDDLE_BUTTON) return;
    const [path, own] = url.split("?");
    const view = viewed === undefined ? {} : { ...wholeQuery(), ...shown() };
    const query = queryOf({ ...view, ...Object.fromEntries(new URLSearchParams(own)) });
    h("a", { href: withKey(path + query), download: "" }).click();
  }
  for (const type of ["click", "auxclick"]) document.addEventListener(type, download);
}
