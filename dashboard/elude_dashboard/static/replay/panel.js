// Which replay is shown. Until the reader picks one, it follows the run's latest strategy.

import { query, queryOf, remember } from "../lib/address.js";
import { $, $$ } from "../lib/dom.js";
import { Refusal, request } from "../lib/http.js";
import { MazeScene } from "./maze.js";
import { Player } from "./player.js";
import { WorldScene } from "./world.js";

const SCENES = { world: WorldScene, maze: MazeScene };
const RETRY_MILLISECONDS = 2000;
/** Either says which strategy is shown, so each replaces the other. A click on a chart gives one of them. */
const NO_PICK = { iteration: "", entry: "" };

export class Replay {
  /** The iteration whose strategy is shown. */
  iteration;
  #reached = 0;
  #askedAt = 0;
  #asked = 0;
  #scene;
  #form = $("#replay-request");
  #options = $$("[name]", this.#form);
  #player = new Player(() => this.#follow());

  /** `changed` is called when another strategy is shown. */
  constructor(runId, changed) {
    this.runId = runId;
    this.changed = changed;
    this.#form.onsubmit = (event) => event.preventDefault();
    this.#form.onchange = ({ target }) => {
      this.#ask({ ...target.name in NO_PICK && NO_PICK, [target.name]: target.value });
    };
    $("#another").onclick = () => this.#ask(this.#scene.another.request);
    this.#ask({});
  }

  reached(iteration) {
    this.#reached = iteration;
    if (!this.#askedAt) this.#load();
  }

  pick({ iteration, entry }) {
    this.#ask({ iteration: iteration && Math.min(iteration, this.#reached), entry });
    $("#replay").scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  #ask(changes) {
    remember(changes);
    for (const option of this.#options) option.value = query(option.name);
    this.#load();
  }

  #follow() {
    if (this.#askedAt < this.#reached && !query("iteration") && !query("entry")) this.#load();
  }

  async #load() {
    if (this.#reached < Number($("#replay").dataset.from)) return;
    const [turn, message] = [++this.#asked, $("#replay-message")];
    const choice = queryOf(Object.fromEntries(this.#options.map(({ name }) => [name, query(name)])));
    this.#askedAt = this.#reached;
    message.textContent = "Loading the replay…";
    try {
      const film = await request(`${choice ? "api" : "views"}/runs/${this.runId}/replay${choice}`);
      if (turn !== this.#asked) return;
      if (!Object.hasOwn(SCENES, film.type)) {
        throw new Refusal(`This page cannot draw frames of type '${film.type}'.`, 422);
      }
      const scene = this.#scene = new SCENES[film.type](film);
      message.hidden = true;
      $("#replay-caption").textContent = scene.caption;
      const { label, request: next } = scene.another;
      const offered = this.#options.some(({ name }) => name in next);
      Object.assign($("#another"), { textContent: label, hidden: !offered });
      this.#player.show(scene);
      this.iteration = film.iteration;
      this.changed();
    } catch (error) {
      if (error.status === undefined) throw error;
      if (turn !== this.#asked) return;
      if (error.passing) setTimeout(() => this.#askedAt = 0, RETRY_MILLISECONDS);
      Object.assign(message, { hidden: false, textContent: error.message });
    }
  }
}
