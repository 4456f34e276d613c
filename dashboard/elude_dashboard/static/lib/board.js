// A page's charts. Those against the iteration zoom together, and zooming asks the server for the detail.

import { query, remember, wholeQuery } from "./address.js";
import { Chart, plotlyLoaded } from "./chart.js";
import { $, debounced } from "./dom.js";

const WIDTH_STEP = 100;
/** The keys of the address that hold a zoom. */
const ZOOMS = /^first$|^last$|\.[xy]$/;
/** As long as Plotly waits for a second click. */
const DOUBLE_CLICK_MILLISECONDS = 300;

/** Rounded, so that viewers with similar windows share the server's work. */
export const widthOf = (pixels) => Math.min(4000, Math.max(1, Math.floor(pixels / WIDTH_STEP)) * WIDTH_STEP);

export class Board {
  charts = new Map();
  resets = 1;
  picked = () => {};
  /** How the name of a saved chart starts. */
  file;
  #ready = plotlyLoaded();
  #stale = new Set();
  #held = false;
  #length = Infinity;
  #picking;
  #resetAt = -Infinity;
  #form = $("#zoom");

  /** `reload` fetches the figures anew. `firstCard`, if the page has one already, takes the first of them. */
  constructor(reload, firstCard) {
    this.reload = reload;
    this.first = firstCard && new Chart(firstCard, this);
    this.showZoom();
    this.#form.onchange = () => this.zoomTo(...["first", "last"].map((end) => this.#form.elements[end].valueAsNumber));
    this.#form.onsubmit = (event) => event.preventDefault();
    this.#form.onreset = () => this.resetZoom();
    document.addEventListener("themechange", () => this.redraw());
    addEventListener("resize", debounced(() => this.#changed(), 150));
    // A redraw would cut a drag short.
    addEventListener("pointerdown", ({ target }) => {
      this.#held = Boolean(target.closest(".plot"));
      if (this.#held) clearTimeout(this.#picking);
    }, true);
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => this.#release(), true);
  }

  /** The address's zoom. One that starts past the end, where there is nothing to see, is moved back to it. */
  get zoom() {
    const [first, last] = ["first", "last"].map((end) => /^\d{1,9}$/.test(query(end)) ? Number(query(end)) : undefined);
    if (!(first >= this.#length)) return [first, last];
    return [last > first ? Math.max(0, this.#length - (last - first)) : 0, this.#length];
  }

  /** The zoom as the server takes it. */
  get window() {
    const [first, last] = this.zoom;
    return { first: first || undefined, last: last || undefined };
  }

  zoomTo(from, to) {
    const first = Number.isFinite(from) ? Math.max(0, Math.floor(from)) : undefined;
    remember({ first, last: Number.isFinite(to) ? Math.max((first ?? 0) + 1, Math.ceil(to)) : undefined });
    this.#changed();
  }

  resetZoom() {
    this.resets += 1;
    this.#resetAt = performance.now();
    remember(
      Object.fromEntries(Object.keys(wholeQuery()).filter((name) => ZOOMS.test(name)).map((name) => [name, ""])),
    );
    this.#changed();
  }

  /** Passes a click on, unless it turns out to be half of the double click that resets the zoom. */
  pick(choice) {
    clearTimeout(this.#picking);
    const earliest = performance.now() - DOUBLE_CLICK_MILLISECONDS;
    this.#picking = setTimeout(() => this.#resetAt < earliest && this.picked(choice), DOUBLE_CLICK_MILLISECONDS);
  }

  async show({ figures: contents, file }) {
    await this.#ready;
    const zoom = `${this.zoom}`;
    [this.file, this.#length] = [file, contents.find(({ length }) => length)?.length ?? Infinity];
    if (zoom !== `${this.zoom}`) this.#changed();
    $("#placeholder")?.remove();
    const names = contents.map(({ name }) => name);
    for (const [name, chart] of this.charts) {
      if (names.includes(name) || chart === this.first) continue;
      Plotly.purge(chart.plot);
      chart.card.remove();
      this.charts.delete(name);
      this.#stale.delete(chart);
    }
    contents.forEach((content, index) => {
      if (!this.charts.has(content.name)) {
        this.charts.set(content.name, !index && this.first || this.#add(names.slice(index)));
      }
      const chart = this.charts.get(content.name);
      if (chart.content === content) return;
      chart.show(content);
      this.redraw([chart]);
    });
  }

  /** Draws one chart to a frame, so that the page answers in between. */
  redraw(charts = this.charts.values()) {
    if (!this.#stale.size) requestAnimationFrame(() => this.#drawNext());
    for (const chart of charts) if (chart.content) this.#stale.add(chart);
  }

  #drawNext() {
    const [chart] = this.#stale;
    if (!chart) return;
    if (!this.#held) this.#stale.delete(chart);
    if (this.#stale.size) requestAnimationFrame(() => this.#drawNext());
    if (!this.#held) chart.draw();
  }

  #release() {
    // Plotly handles the same release after this does.
    if (this.#held) setTimeout(() => this.#held = false, 50);
  }

  #add(following) {
    const card = $("#chart-card").content.firstElementChild.cloneNode(true);
    const next = following.map((name) => this.charts.get(name)).find(Boolean);
    $("#charts").insertBefore(card, next?.card ?? null);
    return new Chart(card, this);
  }

  #changed() {
    this.showZoom();
    this.redraw();
    this.reload();
  }

  showZoom() {
    const { first, last } = this.#form.elements;
    [first.value, last.value] = this.zoom.map((end) => end ?? "");
    $("button", this.#form).disabled = !Object.keys(wholeQuery()).some((name) => ZOOMS.test(name));
  }
}
