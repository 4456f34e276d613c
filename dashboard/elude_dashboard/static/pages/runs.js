import { listed, queryOf, remember } from "../lib/address.js";
import { $, $$, toast } from "../lib/dom.js";
import { request } from "../lib/http.js";
import { pageRefresher } from "../lib/refresher.js";
import { confirmed, startShell } from "../lib/shell.js";

const selected = new Set(listed("selected"));
const refresher = pageRefresher(showSelection);
const boxes = () => $$("tbody [type=checkbox]");
const counted = () => selected.size === 1 ? "1 run" : `${selected.size} runs`;

function showSelection() {
  for (const box of boxes()) box.checked = selected.has(box.value);
  if ($("#all")) $("#all").checked = boxes().every((box) => box.checked);
  $("#selection").hidden = !selected.size;
  $("#selected").textContent = `${counted()} selected`;
  $("#compare").href = `compare${queryOf({ runs: [...selected] })}`;
  remember({ selected: [...selected] });
  for (const link of $$("th a, .pager a, a.filter")) {
    link.search = queryOf({ ...Object.fromEntries(new URL(link).searchParams), selected: [...selected] });
  }
}

async function applyToSelected(verb, consequence, method, ending) {
  if (!await confirmed(`${verb} ${counted()}?`, consequence, `${verb} ${counted()}`)) return;
  const refusals = [];
  for (const id of [...selected]) {
    await request(`api/runs/${encodeURIComponent(id)}${ending}`, { method }).then(
      () => selected.delete(id),
      (error) => refusals.push(error.message),
    );
  }
  toast(refusals.length ? `${counted()} left unchanged. ${refusals[0]}` : undefined);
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
$("#cancel")?.addEventListener("click", () => {
  applyToSelected("Cancel", "They stop for good. Their results so far are kept.", "POST", "/cancel");
});
$("#delete")?.addEventListener("click", () => {
  applyToSelected("Delete", "Their results are deleted with them. This cannot be undone.", "DELETE", "");
});
$("#filters").onsubmit = (event) => event.preventDefault();
$("#filters").oninput = ({ target }) => {
  remember({ [target.name]: new FormData(target.form).get(target.name), page: "" });
  refresher.now();
};
startShell();
showSelection();
