import { act, confirmed } from "../lib/acting.js";
import { listed, queryOf, remember } from "../lib/address.js";
import { $, $$, h, toast } from "../lib/dom.js";
import { request } from "../lib/http.js";
import { startList } from "../lib/list.js";

const CHANGES = {
  cancel: { verb: "Cancel", method: "POST", ending: "/cancel", warning: "It is for good. Results so far are kept." },
  delete: { verb: "Delete", method: "DELETE", ending: "", warning: "Results are deleted too. This cannot be undone." },
};

const selected = new Set(listed("selected"));
/** The name of each run that is ticked or shown, and the changes that the server allows us. Null for a deleted one. */
const known = {};
const refresher = startList(showSelection);
const boxes = () => $$("tbody [type=checkbox]");
const counted = (count) => count === 1 ? "1 run" : `${count} runs`;
const allowing = (change) => [...selected].filter((id) => known[id]?.changes.includes(change));

function showSelection() {
  Object.assign(known, JSON.parse($("#known").textContent));
  for (const id of selected) if (known[id] === null) selected.delete(id);
  for (const box of boxes()) box.checked = selected.has(box.value);
  if ($("#all")) $("#all").checked = boxes().every((box) => box.checked);
  const unseen = selected.size - boxes().filter((box) => box.checked).length;
  $("#selection").hidden = !selected.size;
  $("#selected").textContent = `${counted(selected.size)} selected${unseen ? `, ${unseen} not shown here` : ""}`;
  $("#compare").href = `compare${queryOf({ runs: [...selected] })}`;
  for (const [change, { verb }] of Object.entries(CHANGES)) {
    const { length } = allowing(change);
    $(`#${change}`).hidden = !length;
    $(`#${change} span`).textContent = length < selected.size ? `${verb} ${length} of them` : verb;
  }
  remember({ selected: [...selected] });
  for (const link of $$("#list a").filter(({ pathname }) => pathname === location.pathname)) {
    const own = Object.fromEntries(new URL(link).searchParams);
    link.search = queryOf({ ...own, selected: [...selected] });
  }
}

async function applyToSelected(change) {
  const [{ verb, method, ending, warning }, ids] = [CHANGES[change], allowing(change)];
  const names = h("ul", { className: "names", tabIndex: 0 }, ids.map((id) => h("li", {}, known[id].name)));
  if (!await confirmed(`${verb} ${counted(ids.length)}?`, warning, `${verb} ${counted(ids.length)}`, names)) return;
  const refusals = [];
  for (const id of ids) {
    await request(`api/runs/${encodeURIComponent(id)}${ending}`, { method }).then(
      () => selected.delete(id),
      (error) => refusals.push(error.message),
    );
  }
  toast(refusals.length ? `${counted(refusals.length)} left unchanged. ${refusals[0]}` : undefined);
  showSelection();
  refresher.now();
}

$("#list").onchange = ({ target }) => {
  for (const box of target.id === "all" ? boxes() : [target]) selected[target.checked ? "add" : "delete"](box.value);
  showSelection();
};
// The buttons are above the list, which is a long way back by Tab.
$("#list").onkeydown = (event) => {
  if (event.key !== "Enter" || event.target.type !== "checkbox") return;
  event.preventDefault();
  $("#compare").focus();
};
$("#clear").onclick = () => {
  selected.clear();
  showSelection();
};
for (const change in CHANGES) $(`#${change}`).onclick = () => act(() => applyToSelected(change));
showSelection();
