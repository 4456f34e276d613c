// What the lists of runs and of sweeps share: filters that apply as one types, and importing a bundle.

import { leave } from "./acting.js";
import { queryOf, remember } from "./address.js";
import { $ } from "./dom.js";
import { pageRefresher } from "./refresher.js";
import { startShell } from "./shell.js";

/** What is imported keeps its date, so it may be far down the list. */
function openImported({ sweep, runs }) {
  return leave(sweep ? `sweeps/${sweep}` : runs.length > 1 ? `compare${queryOf({ runs })}` : `runs/${runs[0]}`);
}

/** `swapped` is called whenever the list has been renewed. */
export function startList(swapped) {
  const refresher = pageRefresher(swapped);
  $("#filters").onsubmit = (event) => event.preventDefault();
  $("#filters").oninput = ({ target }) => {
    remember({ [target.name]: new FormData(target.form).get(target.name), page: "" });
    refresher.now();
  };
  startShell({ changed: openImported, bodies: { import: (form) => form.get("bundle") } });
  return refresher;
}
