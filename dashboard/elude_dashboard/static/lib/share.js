// The dialog that makes and revokes read-only links.

import { act, confirmed } from "./acting.js";
import { queryOf } from "./address.js";
import { $, h, keepingFocus } from "./dom.js";
import { post, request } from "./http.js";
import { localTime } from "./times.js";

export function startSharing(form) {
  const target = JSON.parse(form.elements.target.value);
  const say = (message) => $(".fault", form).textContent = message;
  const attempt = (work) => act(() => work().then(() => say("")), say);
  /** A run's dialog also lists the links to comparisons, since they show the run too. */
  const subject = ({ runs }) =>
    runs.length > 1 ? `a comparison of ${runs.length} runs` : `this ${target.sweep ? "sweep" : "run"}`;

  async function revoke(share) {
    const consequence = "It stops working at once, for everybody who has it. This cannot be undone.";
    if (!await confirmed(`Revoke the link to ${subject(share)}?`, consequence, "Revoke the link")) return;
    await request(`api/shares/${share.id}`, { method: "DELETE" });
    if (form.dataset.shown === share.id) $("#share-link").hidden = true;
    await list();
  }

  function row(share) {
    const expiry = share.expires ? `expires ${localTime(share.expires)}` : "never expires";
    const onclick = () => attempt(() => revoke(share));
    return h(
      "li",
      {},
      h(
        "span",
        {},
        `To ${subject(share)}`,
        h("small", {}, `Made ${localTime(share.created)} by ${share.owner}; ${expiry}`),
      ),
      h("button", { type: "button", className: "small", onclick }, "Revoke"),
    );
  }

  async function list() {
    const shares = await request(`api/shares${queryOf({ run: target.run, sweep: target.sweep })}`);
    const own = shares.filter(({ runs }) => !target.runs || `${runs?.toSorted()}` === `${target.runs.toSorted()}`);
    keepingFocus(form, () => $("#share-list").replaceChildren(...own.map(row)));
  }

  async function create() {
    const share = await post("api/shares", { ...target, expires_in: Number(form.elements.expiry.value) || undefined });
    const link = new URL(share.path, document.baseURI);
    for (const [name, value] of new URLSearchParams(location.search)) {
      if (!link.searchParams.has(name)) link.searchParams.set(name, value);
    }
    form.dataset.shown = share.id;
    form.elements.link.value = link;
    $("#share-link").hidden = false;
    form.elements.link.select();
    $("[data-copy]", form).focus();
    await list();
  }

  // Opening the dialog resets its form.
  form.addEventListener("reset", () => {
    $("#share-link").hidden = true;
    list().catch((error) => say(error.message));
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(create);
  });
}
