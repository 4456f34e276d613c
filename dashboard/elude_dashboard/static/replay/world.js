// Draws the frames of elude/world/replay.py. Kinds differ in shape as well as colour.

import { whole } from "../lib/dom.js";
import { disc } from "./player.js";

const SPECIES = ["#2b8be0", "#cc79a7", "#e69f00", "#56b4e9", "#8a8f98"];
const FOOD = "#00a878";
const CARNIVORE = "#e0620d";
const SENSED = { food: FOOD, carnivores: CARNIVORE, obstacles: "#8a8f98" };
const TRAIL_FRAMES = 14;
const RIPPLE_FRAMES = 8;
const USUAL_SENSES = ["food", "agents", "carnivores"];
const DIAMOND = [[1, 0], [0, 1], [-1, 0], [0, -1]];
const ARROW = [[1.3, 0], [-0.9, 0.85], [-0.45, 0], [-0.9, -0.85]];

export class WorldScene {
  speed = 24;
  hasSenses = true;

  constructor(film) {
    this.film = film;
    this.length = film.frames.length - 1;
    this.colours = film.species.flatMap(({ count }, index) => Array(count).fill(SPECIES[index % SPECIES.length]));
    const food = [];
    this.frames = film.frames.map((frame, number) => {
      const eaten = [];
      for (let at = 0; at < frame.food.length; at += 3) {
        if (number && food[frame.food[at]]) eaten.push(food[frame.food[at]]);
        food[frame.food[at]] = frame.food.slice(at + 1, at + 3);
      }
      return { ...frame, food: [...food], eaten };
    });
  }

  get caption() {
    const { entry, iteration, label, fitness, seed } = this.film;
    const world = Number.isInteger(seed) ? ` · world ${seed}` : "";
    return `${entry ? `entry ${entry}` : `iteration ${whole(iteration)}`} · ${label}${world} · fitness ${
      fitness.toFixed(2)
    }`;
  }

  /** The request that gives this very film, however far the run goes on. */
  get pin() {
    return { iteration: this.film.iteration };
  }

  /** The request for the same strategy in another world. */
  get another() {
    return { label: "New world", request: { seed: (this.film.seed ?? 0) + 1 } };
  }

  tally(number) {
    const { step, counts: [food, collisions, deaths, credits] } = this.frames[number];
    const { carnivore_mode: mode, species } = this.film;
    const danger = { symbol: "◆", colour: CARNIVORE };
    const named = species.length > 1 || USUAL_SENSES.some((sense) => !species[0].senses.includes(sense)) ? species : [];
    return [
      { label: "step", value: whole(step) },
      { label: "food", value: whole(food), symbol: "●", colour: FOOD },
      { label: "collisions", value: whole(collisions), ...!named.length && { symbol: "▲", colour: SPECIES[0] } },
      mode === "chase" && { label: "deaths", value: whole(deaths), ...danger },
      mode === "flee" && { label: "hunt credits", value: whole(credits), ...danger },
      ...named.map(({ name, senses }, index) => ({
        label: `${species.length > 1 ? name : "agents"} sense ${senses.join(", ") || "nothing"}`,
        symbol: "▲",
        colour: SPECIES[index % SPECIES.length],
      })),
    ].filter(Boolean);
  }

  draw(pen, side, time, { trails, senses }) {
    const { grid, size, radii, obstacles } = this.film;
    const [number, scale] = [Math.floor(time), side / grid];
    const body = Math.max(2, Math.min(side / 75, side / Math.sqrt(this.colours.length) / 8));
    for (let at = 0; at < obstacles.length; at += 2) {
      for (const [dx, dy] of [-1, 0, 1].flatMap((dx) => [-1, 0, 1].map((dy) => [dx * side, dy * side]))) {
        disc(
          pen,
          obstacles[at] * scale + dx,
          obstacles[at + 1] * scale + dy,
          radii.obstacle / size * side,
          "#8a8f9855",
        );
      }
    }
    for (const [x, y] of this.frames[number].food) disc(pen, x * scale, y * scale, body * 0.55, FOOD);
    if (senses) this.#senses(pen, scale, number);
    this.#ripples(pen, scale, time, body);
    for (const [kind, gone, shape] of [["carnivores", "caught", DIAMOND], ["agents", "died", ARROW]]) {
      for (let index = 0; index < this.frames[number][kind].length / 2; index++) {
        pen.fillStyle = pen.strokeStyle = kind === "agents" ? this.colours[index] : CARNIVORE;
        const move = (from) => this.#move(kind, gone, index, from).map((length) => length * scale);
        const [dx, dy] = move(number);
        const [x, y] = this.#place(kind, index, number).map((at, axis) =>
          at * scale + [dx, dy][axis] * (time - number)
        );
        if (trails) this.#trail(pen, (from) => this.#place(kind, index, from).map((at) => at * scale), move, time);
        const [headX, headY] = dx || dy ? [dx, dy] : move(number - 1);
        polygon(pen, shape, x, y, body, shape === ARROW ? Math.atan2(headY, headX) : 0);
      }
    }
  }

  #place(kind, index, number) {
    return this.frames[number][kind].slice(2 * index, 2 * index + 2);
  }

  /** The shortest way round the torus to the next frame; none if the body reappeared elsewhere. */
  #move(kind, gone, index, number) {
    if (number < 0 || number >= this.length || this.frames[number + 1][gone].includes(index)) return [0, 0];
    return this.#way(this.#place(kind, index, number), this.#place(kind, index, number + 1));
  }

  #way(from, to) {
    const { grid } = this.film;
    return to.map((at, axis) => (at - from[axis] + 1.5 * grid) % grid - grid / 2);
  }

  /** A line from each agent to every body that it senses. A downsampled film does not say which those are. */
  #senses(pen, scale, number) {
    const { sensed, food } = this.frames[number];
    if (!sensed.length) return;
    const place = (kind, index) => {
      if (kind === "obstacles") return this.film.obstacles.slice(2 * index, 2 * index + 2);
      return kind === "food" ? food[index] : this.#place(kind, index, number);
    };
    const team = this.film.species.flatMap((species) => Array(species.count).fill(species.sensed));
    Object.assign(pen, { lineWidth: 1, globalAlpha: 0.4 });
    let at = 0;
    team.forEach((counts, agent) => {
      const [x, y] = place("agents", agent);
      for (const [kind, count] of Object.entries(counts)) {
        pen.strokeStyle = SENSED[kind] ?? this.colours[agent];
        pen.beginPath();
        for (const index of sensed.slice(at, at += count)) {
          const [dx, dy] = this.#way([x, y], place(kind, index));
          pen.moveTo(x * scale, y * scale);
          pen.lineTo((x + dx) * scale, (y + dy) * scale);
        }
        pen.stroke();
      }
    });
    pen.globalAlpha = 1;
  }

  #trail(pen, place, move, time) {
    pen.lineWidth = 1.5;
    for (let from = Math.max(0, Math.ceil(time - TRAIL_FRAMES)); from < time; from++) {
      const [[x, y], [dx, dy], share] = [place(from), move(from), Math.min(1, time - from)];
      pen.globalAlpha = 0.45 * (1 - (time - from) / TRAIL_FRAMES);
      pen.beginPath();
      pen.moveTo(x, y);
      pen.lineTo(x + dx * share, y + dy * share);
      pen.stroke();
    }
    pen.globalAlpha = 1;
  }

  /** A widening ring where something was eaten, caught or killed. */
  #ripples(pen, scale, time, body) {
    pen.lineWidth = 1.5;
    for (let number = Math.max(1, Math.ceil(time - RIPPLE_FRAMES)); number <= time; number++) {
      const { eaten, caught, died } = this.frames[number];
      const age = (time - number) / RIPPLE_FRAMES;
      const places = [
        ...eaten.map((place) => [place, FOOD, 1.4]),
        ...caught.map((index) => [this.#place("carnivores", index, number - 1), CARNIVORE, 3]),
        ...died.map((index) => [this.#place("agents", index, number - 1), this.colours[index], 3]),
      ];
      pen.globalAlpha = 0.7 * (1 - age);
      for (const [[x, y], colour, reach] of places) {
        pen.strokeStyle = colour;
        pen.beginPath();
        pen.arc(x * scale, y * scale, body * (0.6 + reach * age), 0, 2 * Math.PI);
        pen.stroke();
      }
    }
    pen.globalAlpha = 1;
  }
}

function polygon(pen, corners, x, y, size, angle) {
  const [cos, sin] = [Math.cos(angle) * size, Math.sin(angle) * size];
  pen.beginPath();
  for (const [along, across] of corners) pen.lineTo(x + along * cos - across * sin, y + along * sin + across * cos);
  pen.fill();
}
