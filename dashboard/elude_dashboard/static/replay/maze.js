// Draws the episodes of elude/maze/replay.py in one maze, so that an animat's first run races its last.

import { whole } from "../lib/dom.js";
import { disc } from "./player.js";

const COLOURS = ["#e69f00", "#2b8be0"];
const OBSTACLE = "#7f8998";
const FLOOR = "#7f899824";
const TARGET = "#00a878";
const SMALLEST_RULED_CELL = 12;

export class MazeScene {
  constructor(film) {
    this.film = film;
    this.colours = COLOURS.slice(-film.episodes.length);
    this.length = Math.max(...film.episodes.map(({ moves }) => moves));
    this.speed = Math.max(4, this.length / 12);
    // A pixel to a cell, drawn once: a maze may have a quarter of a million.
    this.walls = new OffscreenCanvas(film.grid[0].length, film.grid.length);
    this.targets = [];
    const pen = Object.assign(this.walls.getContext("2d"), { fillStyle: OBSTACLE, globalAlpha: 0.55 });
    film.grid.forEach((cells, row) => {
      for (const { index } of cells.matchAll(/O/g)) pen.fillRect(index, row, 1, 1);
      for (const { index } of cells.matchAll(/F/g)) this.targets.push([row, index]);
    });
  }

  get caption() {
    return `animat ${whole(this.film.block)} of ${whole(this.film.blocks)}`;
  }

  /** The request that gives this very film, however far the run goes on. */
  get pin() {
    return { last_run: this.film.episodes.at(-1).run };
  }

  /** The request for the next animat. */
  get another() {
    return { label: "Another animat", request: { block: this.film.block % this.film.blocks + 1 } };
  }

  tally(move) {
    return this.film.episodes.map(({ label, moves, captured, shortest }, index) => {
      const outcome = move < moves ? "" : captured ? ` (${shortest} would do)` : ", gave up";
      const made = Math.min(move, moves);
      const value = `${whole(made)} ${made === 1 ? "move" : "moves"}${outcome}`;
      return { label, value, symbol: "●", colour: this.colours[index] };
    });
  }

  draw(pen, side, time, { trails }) {
    const { width, height } = this.walls;
    const cell = side / Math.max(width, height);
    pen.translate((side - width * cell) / 2, (side - height * cell) / 2);
    this.#floor(pen, cell);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(this.walls, 0, 0, width * cell, height * cell);
    pen.fillStyle = TARGET;
    const target = Math.max(0.76 * cell, this.targets.length <= 100 ? 8 : 1);
    for (const [row, column] of this.targets) {
      pen.fillRect((column + 0.5) * cell - target / 2, (row + 0.5) * cell - target / 2, target, target);
    }

    this.film.episodes.forEach(({ path }, index) => {
      // Each animat keeps to its own side of a cell, so that neither hides the other's trail.
      const middle = 0.5 + (index - (this.colours.length - 1) / 2) * 0.16;
      const point = ([row, column]) => [(column + middle) * cell, (row + middle) * cell];
      const walked = path.slice(0, Math.floor(time) + 1);
      const [here, next] = [walked.at(-1), path[walked.length]];
      if (next && adjacent(here, next)) walked.push(here.map((at, axis) => at + (next[axis] - at) * (time % 1)));
      if (trails) {
        Object.assign(pen, { strokeStyle: `${this.colours[index]}b0`, lineWidth: Math.max(1.5, cell / 11) })
          .beginPath();
        walked.forEach((place, move) => {
          const from = walked[move - 1];
          if (from && !adjacent(from, place)) {
            // Out by one edge and in by the other.
            const half = place.map((at, axis) => halfStep(at - from[axis]));
            pen.lineTo(...point(from.map((at, axis) => at + half[axis])));
            pen.moveTo(...point(place.map((at, axis) => at - half[axis])));
          }
          pen.lineTo(...point(place));
        });
        pen.stroke();
        pen.beginPath();
        pen.arc(...point(path[0]), Math.max(3, cell * 0.2), 0, 2 * Math.PI);
        pen.stroke();
      }
      disc(pen, ...point(walked.at(-1)), Math.max(3, cell * 0.28), this.colours[index]);
    });
  }

  /** It shows where a maze with no wall around it ends. */
  #floor(pen, cell) {
    const { width, height } = this.walls;
    pen.fillStyle = FLOOR;
    if (cell < SMALLEST_RULED_CELL) return pen.fillRect(0, 0, width * cell, height * cell);
    for (let row = 0; row < height; row++) {
      for (let column = 0; column < width; column++) {
        pen.fillRect(column * cell + 0.5, row * cell + 0.5, cell - 1, cell - 1);
      }
    }
  }
}

const halfStep = (change) => (Math.abs(change) > 1 ? -Math.sign(change) : change) / 2;

/** False for a move across the edge of a maze that wraps. */
const adjacent = (from, to) => from.every((at, axis) => Math.abs(at - to[axis]) <= 1);
