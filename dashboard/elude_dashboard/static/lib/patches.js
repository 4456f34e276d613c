// Fetching a view again and again, each time only what is new. patches.py makes the patches and describes them.

import { queryOf } from "./address.js";
import { request } from "./http.js";

/** What a patch leaves alone stays the same object, so `===` tells what has changed. */
export function patched(old, patch) {
  if (Array.isArray(patch)) {
    if (patch.length === 1) return patch[0];
    const [[start, end, middle], bytes] = [patch, atob(old)];
    return btoa(bytes.slice(0, start) + atob(middle) + bytes.slice(end));
  }
  if (typeof old === "string") return patched(old.split("\n"), patch).join("\n");
  const parts = Array.isArray(old) ? [...old] : { ...old };
  for (const key in patch) parts[key] = patched(old[key], patch[key]);
  return parts;
}

/** A function from a query to the view at `url`. It must be called one at a time. */
export function viewFetcher(url) {
  let view, since = "none";
  return async (query) => {
    const { version, patch } = await request(url + queryOf({ ...query, since }));
    [view, since] = [patched(view, patch), version];
    return view;
  };
}
