// One card with a figure that Python made. This adds the page's colours and the reader's choices, and nothing else.

import { listed, remember } from "./address.js";
import { $, $$, h } from "./dom.js";

const CONFIG = {
  displayModeBar: false,
  doubleClick: false,
  showTips: false,
  showSendToCloud: false,
  showAxisRangeEntryBoxes: false,
  // Or Plotly names its clip paths by the page's whole address, and they are lost as soon as that changes.
  _baseUrl: "",
};
const TITLE_HEIGHT = 40;
const CLICK_PIXELS = 5;
const TOUCH = matchMedia("(pointer: coarse)").matches;

/** Loads Plotly beside the first request for data, since either takes a while. */
export const plotlyLoaded = () =>
  new Promise((onload, onerror) => document.head.append(h("script", { src: $("#plotly").href, onload, onerror })));

/** Plotly draws a figure a second time if its labels or legend need wider margins than it was given. */
function makeRoom(data, { margin, showlegend, yaxis2 }) {
  const least = { l: yaxis2 ? 84 : 58, r: data.some(({ colorbar }) => colorbar) ? 76 : 30, b: showlegend ? 84 : 54 };
  for (const side in least) margin[side] = Math.max(margin[side], least[side]);
}

export class Chart {
  /** The card as the server describes it: name, title, figure, and the length of its iteration axis, if it has one. */
  content;
  /** Changes a copy of the figure just before it is drawn. */
  adjust = () => {};

  constructor(card, board) {
    this.card = card;
    this.board = board;
    this.plot = $(".plot", card);
    for (const button of $$("[data-export]", card)) button.onclick = () => this.#export(button.dataset.export);
  }

  show(content) {
    this.content = content;
    $("h2", this.card).textContent = this.plot.ariaLabel = content.title;
    this.card.dataset.chart = content.name;
    this.card.classList.toggle("wide", content.wide);
  }

  draw() {
    const isNew = !this.plot.data;
    if (isNew) this.plot.replaceChildren();
    const { data, layout } = this.#figure();
    delete layout.title;
    layout.margin.t = Math.max(8, layout.margin.t - TITLE_HEIGHT);
    if (this.content.length) makeRoom(data, layout);
    layout.width = this.plot.clientWidth - 8;
    const room = parseFloat(getComputedStyle(this.plot).minHeight) - 8;
    if (room > layout.height) layout.height = room;
    Plotly.react(this.plot, data, layout, CONFIG);
    if (isNew) this.#listen();
  }

  /** The axes whose zoom it shares with no other chart. */
  get #ownAxes() {
    return this.content.length ? ["y"] : ["x", "y"];
  }

  #figure() {
    const { name, length, figure } = this.content;
    const { color, backgroundColor } = getComputedStyle(this.card);
    const hidden = listed(`${name}.hide`);
    const data = figure.data.map((trace, index) => ({ uid: `trace-${index}`, ...trace }));
    for (const trace of data) if (hidden.includes(trace.uid)) trace.visible = "legendonly";
    const layout = { margin: { t: 100 }, ...structuredClone(figure.layout) };
    Object.assign(layout, {
      paper_bgcolor: backgroundColor,
      plot_bgcolor: backgroundColor,
      dragmode: !TOUCH && "zoom",
    });
    layout.font = { ...layout.font, color };
    layout.hoverlabel = { ...layout.hoverlabel, bgcolor: backgroundColor, bordercolor: "#8a8f98", font: { color } };
    if (length) {
      const [first, last] = this.board.zoom;
      layout.xaxis.range = [first ?? 0, last ?? Math.max(length, (first ?? 0) + 1)];
    } else {
      layout.uirevision = this.board.resets;
    }
    for (const axis of this.#ownAxes) {
      const isLog = layout[`${axis}axis`]?.type === "log";
      const placed = (end) => isLog ? (end > 0 ? Math.log10(end) : null) : Number(end);
      const range = listed(`${name}.${axis}`).map((end) => isNaN(end) ? end : placed(end));
      if (range.length !== 2 || range.includes(null)) continue;
      layout[`${axis}axis`] = { ...layout[`${axis}axis`], range, autorange: false };
    }
    this.adjust(data, layout);
    return { data, layout };
  }

  #listen() {
    const { plot, board } = this;
    const { name, length } = this.content;
    this.#openLegendToKeys();
    plot.on("plotly_afterplot", () => this.#openLegendToKeys());
    plot.on("plotly_doubleclick", () => board.resetZoom());
    plot.on("plotly_restyle", () => {
      remember({
        [`${name}.hide`]: plot.data.filter((trace) => trace.visible === "legendonly").map((trace) => trace.uid),
      });
    });
    plot.on("plotly_relayout", (change) => {
      const moved = (axis) => Object.keys(change).some((key) => key.startsWith(`${axis}axis.range`));
      const rounded = (end) => end.toPrecision ? Number(end.toPrecision(9)) : end;
      for (const axis of this.#ownAxes.filter(moved)) {
        // The address holds values and not exponents, since an axis may turn linear as its chart changes.
        const { range, type } = plot.layout[`${axis}axis`];
        remember({ [`${name}.${axis}`]: range.map((end) => rounded(type === "log" ? 10 ** end : end)) });
      }
      if (length && moved("x")) board.zoomTo(...plot.layout.xaxis.range);
      else board.showZoom();
    });
    if (!length) return;
    plot.on("plotly_click", ({ points }) => {
      const stored = points.find(({ customdata }) => customdata?.entry);
      if (stored) board.pick(stored.customdata);
    });
    plot.addEventListener("pointerdown", (press) => this.#pickIteration(press));
  }

  /** Plotly's legends listen only to the mouse. */
  #openLegendToKeys() {
    for (const toggle of $$(".legendtoggle", this.plot)) {
      const { textContent, style } = toggle.parentNode;
      Object.assign(toggle, {
        tabIndex: 0,
        role: "switch",
        ariaLabel: textContent,
        ariaChecked: style.opacity === "1",
      });
      toggle.onkeydown = (event) => {
        if (![" ", "Enter"].includes(event.key)) return;
        event.preventDefault();
        for (const type of ["mousedown", "mouseup"]) toggle.dispatchEvent(new MouseEvent(type));
      };
    }
  }

  /** Plotly reports a click only on a hovered point, and each live redraw clears the hover. */
  #pickIteration({ target, button, clientX, clientY }) {
    if (button || !target.matches(".nsewdrag[data-subplot=xy]") || this.content.name === "archive") return;
    const [{ left, width }, [first, last]] = [target.getBoundingClientRect(), this.plot.layout.xaxis.range];
    const iteration = Math.max(1, Math.round(first + (clientX - left) / width * (last - first)));
    const waiting = new AbortController();
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, (release) => {
        waiting.abort();
        const moved = Math.hypot(release.clientX - clientX, release.clientY - clientY);
        if (type === "pointerup" && moved < CLICK_PIXELS) this.board.pick({ iteration });
      }, { capture: true, signal: waiting.signal });
    }
  }

  async #export(format) {
    if (!this.content) return;
    const figure = this.#figure();
    const size = {
      width: Math.max(this.plot.clientWidth, 900),
      height: figure.layout.height,
      scale: format === "png" ? 2 : 1,
    };
    const href = await Plotly.toImage(figure, { format, ...size });
    h("a", { href, download: `${this.board.file}-${this.content.name}.${format}` }).click();
  }
}
