// Play, pause and scrub through a scene: anything with `length`, `speed`, `draw` and `tally`.

import { query, remember } from "../lib/address.js";
import { $, $$, h } from "../lib/dom.js";

const REST_SECONDS = 1.2;
const FRAME_MILLISECONDS = 30;

export class Player {
  #scene;
  #time = 0;
  #clock = 0;
  #frame;
  #inView = true;
  #playing = !matchMedia("(prefers-reduced-motion: reduce)").matches && !query("frame");

  /** `looped` is called each time that playing starts over, and `held` with whether the reader has just stopped it. */
  constructor({ looped, held }) {
    Object.assign(this, { looped, held });
    this.canvas = $("#replay canvas");
    $("#play").onclick = () => {
      if (!this.#playing && this.#time >= this.#scene?.length) this.#time = 0;
      this.#play(!this.#playing);
      this.#remember();
    };
    for (const box of $$(".transport [type=checkbox]")) {
      if (query(box.id)) box.checked = query(box.id) === "on";
      box.onchange = () => {
        remember({ [box.id]: box.checked === box.defaultChecked ? "" : box.checked ? "on" : "off" });
        this.#draw();
      };
    }
    $("#scrub").oninput = ({ target }) => {
      this.#time = target.valueAsNumber;
      this.#play(false);
    };
    $("#scrub").onchange = () => this.#remember();
    new ResizeObserver(() => this.#draw()).observe(this.canvas);
    new IntersectionObserver((changes) => {
      this.#inView = changes.at(-1).isIntersecting;
      this.#play(this.#playing);
    }).observe(this.canvas);
  }

  show(scene) {
    this.#scene = scene;
    // At rest, the end says more than the start: it has the trails and the outcome.
    const frame = /^\d+$/.test(query("frame")) ? Number(query("frame")) : scene.length;
    this.#time = this.#playing ? 0 : Math.min(frame, scene.length);
    $("#senses").parentNode.hidden = !scene.hasSenses;
    $("#scrub").max = scene.length;
    this.#play(this.#playing);
  }

  get playing() {
    return this.#playing;
  }

  clear() {
    this.#scene = undefined;
    cancelAnimationFrame(this.#frame);
    $("#tally").replaceChildren();
  }

  #remember() {
    if (!this.#scene) return;
    remember({ frame: this.#playing ? "" : Math.min(Math.floor(this.#time), this.#scene.length) });
    this.held(!this.#playing);
  }

  #play(playing) {
    this.#playing = playing;
    $("#play").ariaPressed = playing;
    cancelAnimationFrame(this.#frame);
    this.#clock = performance.now();
    this.#draw();
    if (playing && this.#scene && this.#inView) this.#frame = requestAnimationFrame((now) => this.#tick(now));
  }

  #tick(now) {
    this.#frame = requestAnimationFrame((next) => this.#tick(next));
    if (now - this.#clock < FRAME_MILLISECONDS) return;
    const { length, speed } = this.#scene;
    this.#time += Math.min(now - this.#clock, 200) / 1000 * speed;
    this.#clock = now;
    if (this.#time > length + REST_SECONDS * speed) {
      this.#time = 0;
      this.looped();
    }
    this.#draw();
  }

  #draw() {
    if (!this.#scene) return;
    const side = this.canvas.clientWidth;
    const time = Math.min(this.#time, this.#scene.length);
    // Setting the size also clears the canvas and its state.
    this.canvas.width = this.canvas.height = Math.round(side * devicePixelRatio);
    const pen = Object.assign(this.canvas.getContext("2d"), { lineCap: "round", lineJoin: "round" });
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.#scene.draw(pen, side, time, { trails: $("#trails").checked, senses: $("#senses").checked });
    $("#scrub").value = Math.floor(time);
    $("#tally").replaceChildren(...this.#scene.tally(Math.floor(time)).map(counter));
  }
}

function counter({ label, value, symbol, colour }) {
  const mark = symbol && h("i", {}, symbol);
  if (mark) mark.style.color = colour;
  return h("span", {}, mark, `${label} `, value && h("b", {}, value));
}

export function disc(pen, x, y, radius, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}
