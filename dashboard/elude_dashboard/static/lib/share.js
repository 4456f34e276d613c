// The dialog that makes and revokes read-only links.

import { queryOf } from "./address.js";
import { $, h, keepingFocus } from "./dom.js";
import { post, request } from "./http.js";
import { localTime } from "./times.js";

export function startSharing(form) {
  const target = JSON.parse(form.elements.target.value);
  const attempt = (work) =>
    work().then(() => "", (error) => error.message).then((text) => $(".fault", form).textContent = text);

  async function revoke(share) {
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
      h("span", { className: "muted" }, `Made ${localTime(share.created)} by ${share.owner}; ${expiry}`),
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
    await list();
  }

  $("[data-open=share]").addEventListener("click", () => attempt(list));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(create);
  });
}
