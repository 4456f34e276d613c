// An action happens once, however it is clicked. Whatever changes something on the server goes through `act`.

import { $, toast } from "./dom.js";

let busy = false;
/** Whether the latest single click had to do with an action. */
let clicked = false;

// An action may be over before the second click of a double click, which then lands on whatever has taken its place.
document.addEventListener("click", (event) => {
  if (event.detail < 2) clicked = busy;
  else if (clicked) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}, { capture: true });

/** Runs `work`, unless another action is under way. `say` gets its error's message. */
export async function act(work, say = toast) {
  if (busy) return;
  busy = clicked = true;
  document.body.classList.add("acting");
  try {
    await work();
  } catch (error) {
    say(error.message);
  } finally {
    busy = false;
    document.body.classList.remove("acting");
  }
}

/** Opens `url`, or this page afresh. An action that awaits this lasts until the browser steps back here. */
export function leave(url) {
  if (url) location.assign(url);
  else location.reload();
  return new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
}

/** `details` are elements to show below the consequence. */
export function confirmed(question, consequence, action, ...details) {
  const dialog = $("#confirm");
  $("#confirm-question").textContent = question;
  $("#confirm-consequence").replaceChildren(consequence, ...details);
  $(".danger", dialog).textContent = action;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.onclose = () => resolve(dialog.returnValue === "yes"));
}
