// The view lives in the address, so a link or a reload shows the same thing.

export const query = (name) => new URLSearchParams(location.search).get(name) ?? "";
export const listed = (name) => query(name).split(",").filter(Boolean);

/** `values` as a query string, without those that are empty. */
export function queryOf(values) {
  const kept = Object.entries(values).filter(([, value]) => `${value ?? ""}` !== "");
  return kept.length ? `?${new URLSearchParams(kept)}`.replaceAll("%2C", ",") : "";
}

export const wholeQuery = () => Object.fromEntries(new URLSearchParams(location.search));

/** This page's address, relative to its base. */
export const here = () => location.pathname.slice(new URL(document.baseURI).pathname.length) + location.search;

export function remember(changes) {
  history.replaceState(history.state, "", location.pathname + queryOf({ ...wholeQuery(), ...changes }) + location.hash);
}

/** Keeps in the history what a reload or a step back should find again, but a link should not carry. */
export const keep = (changes) => history.replaceState({ ...history.state, ...changes }, "");
