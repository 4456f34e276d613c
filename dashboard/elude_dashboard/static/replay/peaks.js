// Draws the environments of elude/peaks/replay.py: contours of the landscape, its true peaks and the learner's points.

import { whole } from "../lib/dom.js";
import { disc } from "./player.js";

const POINT = "#ffb020";
const BEST = "#ff4f8b";
const PEAK = "#10151d";
const OPTIMUM = "#00a878";
const [TOP, BOTTOM] = [[232, 243, 252], [22, 52, 96]];
const BANDS = 10;
const PIXELS = 480;

export class PeaksScene {
  speed = 12;
  #contours = new Map();

  constructor(film) {
    this.film = film;
    this.frames = film.environments.flatMap((environment) =>
      environment.frames.map((frame, index) => ({ ...frame, index, environment }))
    );
    this.length = this.frames.length - 1;
  }

  get caption() {
    const { dimensions, points } = this.film;
    return `${points} points${dimensions > 2 ? `, on 2 of ${whole(dimensions)} axes` : ""}`;
  }

  /** The request that gives this very film, however far the run goes on. */
  get pin() {
    return { iteration: this.film.iteration };
  }

  get another() {
    const iteration = this.film.later_iteration;
    return { label: iteration > 1 ? "Later changes" : "From the start", request: { iteration } };
  }

  tally(time) {
    const { environment, evaluations, error } = this.frames[time];
    return [
      { label: "Environment", value: whole(environment.number) },
      { label: "Evaluation", value: whole(evaluations) },
      { label: "Error of the best", value: error?.toPrecision(3) ?? "–", symbol: "●", colour: BEST },
      { label: "Points", symbol: "●", colour: POINT },
      { label: "Peaks", symbol: "+" },
      { label: "Highest", symbol: "◯", colour: OPTIMUM },
    ];
  }

  draw(pen, side, time, { trails }) {
    const { environment, index, points, best } = this.frames[Math.floor(time)];
    const place = ([x, y]) => [x * side, (1 - y) * side];
    if (!this.#contours.has(environment)) this.#contours.set(environment, contours(environment.depths, this.film.grid));
    pen.drawImage(this.#contours.get(environment), 0, 0, side, side);

    for (const frame of trails ? environment.frames.slice(0, index) : []) {
      for (const point of frame.points) disc(pen, ...place(point), 1.6, `${POINT}90`);
    }
    for (const point of points) disc(pen, ...place(point), 3, POINT);
    if (best) disc(pen, ...place(best), 5, BEST);

    pen.beginPath();
    for (const [x, y] of environment.peaks.map(place)) {
      pen.moveTo(x - 4, y);
      pen.lineTo(x + 4, y);
      pen.moveTo(x, y - 4);
      pen.lineTo(x, y + 4);
    }
    Object.assign(pen, { strokeStyle: "#ffffffb0", lineWidth: 3 }).stroke();
    Object.assign(pen, { strokeStyle: PEAK, lineWidth: 1.3 }).stroke();
    pen.beginPath();
    pen.arc(...place(environment.peaks[0]), 11, 0, 2 * Math.PI);
    Object.assign(pen, { strokeStyle: OPTIMUM, lineWidth: 2.5 }).stroke();
  }
}

/** The browser enlarges the depths smoothly, and only then are they cut into bands. */
function contours(depths, grid) {
  const small = new OffscreenCanvas(grid, grid);
  const greys = new ImageData(grid, grid);
  [...atob(depths)].forEach((depth, cell) => greys.data.set([depth.charCodeAt(0), 0, 0, 255], 4 * cell));
  small.getContext("2d").putImageData(greys, 0, 0);

  const large = new OffscreenCanvas(PIXELS, PIXELS);
  const pen = Object.assign(large.getContext("2d"), { imageSmoothingQuality: "high" });
  pen.setTransform(1, 0, 0, -1, 0, PIXELS);
  pen.drawImage(small, 0, 0, PIXELS, PIXELS);
  const image = pen.getImageData(0, 0, PIXELS, PIXELS);
  for (let pixel = 0; pixel < image.data.length; pixel += 4) {
    const share = Math.floor(image.data[pixel] / 256 * BANDS) / (BANDS - 1);
    for (let part = 0; part < 3; part++) image.data[pixel + part] = TOP[part] + share * (BOTTOM[part] - TOP[part]);
  }
  pen.putImageData(image, 0, 0);
  return large;
}
