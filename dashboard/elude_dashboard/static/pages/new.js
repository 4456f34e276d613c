// The form and the text are two views of one spec. The server turns either into the other, and finds the faults.

import { Draft } from "../form/draft.js";
import { Form } from "../form/form.js";
import { act, leave } from "../lib/acting.js";
import { keep } from "../lib/address.js";
import { $, debounced, h, whole } from "../lib/dom.js";
import { post } from "../lib/http.js";
import { startShell } from "../lib/shell.js";

const { spec, schema } = JSON.parse($("main").dataset.start);
const [text, submit] = [$("#text"), $("#submit")];
const draft = new Draft(spec, schema, () => {
  form.follow();
  edited(draft);
});
const form = new Form($("#form"), draft);
const checkSoon = debounced(() => check().catch((error) => failed(error, checkSoon)), 200);
const estimateSoon = debounced(estimate, 700);

/** Which of the two was edited last, how many edits there have been, and how many of them the server has checked. */
let source, edits = 0, checked = 0;
let estimating = false;
/** The spec as it was last checked: the text if that was edited last, since faults then name its lines. */
let body;

function edited(view) {
  source = view;
  edits += 1;
  checkSoon();
}

/** The server's answer, unless a later edit has outdated it. */
async function check() {
  const turn = edits;
  const answer = await post("views/spec", source === text ? text.value : draft.spec);
  if (turn !== edits) return;
  checked = turn;
  body = source === text ? text.value : answer.spec;
  if (source === draft && answer.text) text.value = answer.text;
  if (source === text && answer.spec) {
    draft.replace(answer.spec);
    form.render();
  }
  // Unreadable text has no form, and an edit there would overwrite it.
  $("#form").inert = source === text && !answer.spec;
  keep({ text: text.value });
  showFaults(answer.faults);
  submit.disabled = answer.faults.length > 0;
  submit.textContent = answer.runs > 1 ? `Start ${whole(answer.runs)} runs` : "Start the run";
  $("#estimate").textContent = submit.disabled ? "Fix the faults to start." : "Estimating the time…";
  estimateSoon();
  return answer;
}

function showFaults(faults) {
  form.showFaults(faults);
  $("#faults").replaceChildren(...faults.map(({ line, place, message }) => {
    const where = [source === text && line && `line ${line}`, place].filter(Boolean).join(", ");
    return h("li", {}, where && h("b", {}, `${where}: `), message);
  }));
}

async function estimate() {
  if (submit.disabled || estimating || checked !== edits) return;
  const turn = edits;
  estimating = true;
  const answer = await post("views/estimate", body).catch((error) => failed(error, estimateSoon));
  estimating = false;
  if (turn !== edits) estimateSoon();
  else if (answer) $("#estimate").textContent = answer.words;
}

function failed(error, again) {
  $("#estimate").textContent = error.message;
  if (error.passing) setTimeout(again, 1000 * (error.retryAfter || 2));
}

async function start() {
  const answer = await check();
  if (!answer || answer.faults.length) return;
  const kind = "sweep" in answer.spec ? "sweeps" : "runs";
  const { id } = await post(`api/${kind}?afresh=${$("#afresh").checked}`, body);
  await leave(`${kind}/${id}`);
}

submit.onclick = () => act(start);
// A browser takes a link to the address that it is at for a reload, which would keep the draft.
document.addEventListener("click", ({ target }) => {
  if (target.closest("a")?.href === location.href) keep({ text: "" });
});
text.oninput = () => edited(text);
$("#form").onsubmit = (event) => event.preventDefault();
form.render();
startShell();
// After a reload or a step back, carry on with what was written.
text.value = history.state?.text ?? "";
edited(text.value ? text : draft);
