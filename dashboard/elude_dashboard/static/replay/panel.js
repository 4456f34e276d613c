// Which replay is shown. Until the reader picks one, it follows the run's latest strategy.

import { query, queryOf, remember } from "../lib/address.js";
import { $ } from "../lib/dom.js";
import { request } from "../lib/http.js";
import { MazeScene } from "./maze.js";
import { Player } from "./player.js";
import { WorldScene } from "./world.js";

const SCENES = { world: WorldScene, maze: MazeScene };
const FIRST_RESULTS = { world: 10, maze: 1 };
const RETRY_MILLISECONDS = 2000;
const KEYS = ["iteration", "entry", "tasks", "seed", "block"];

export class Replay {
  /** The iteration whose strategy is shown. */
  iteration;
  #reached = 0;
  #askedAt = 0;
  #asked = 0;
  #scene;
  #form = $("#replay-request");
  #kind = $("#replay").dataset.kind;
  #player = new Player(() => this.#follow());

  /** `changed` is called when another strategy is shown. */
  constructor(runId, changed) {
    this.runId = runId;
    this.changed = changed;
    this.#form.onsubmit = (event) => event.preventDefault();
    this.#form.onchange = ({ target }) => {
      this.#ask({ ...target.type === "number" && { iteration: "", entry: "" }, [target.name]: target.value });
    };
    $("#another").onclick = () => this.#scene && this.#ask(this.#scene.another);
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
    for (const control of this.#form.elements) if (control.name) control.value = query(control.name);
    this.#load();
  }

  #follow() {
    if (this.#askedAt < this.#reached && !query("iteration") && !query("entry")) this.#load();
  }

  async #load() {
    if (this.#reached < FIRST_RESULTS[this.#kind]) return;
    const [turn, message] = [++this.#asked, $("#replay-message")];
    const choice = queryOf(Object.fromEntries(KEYS.map((key) => [key, query(key)])));
    this.#askedAt = this.#reached;
    message.textContent = "Loading the replay…";
    try {
      const film = await request(`${choice ? "api" : "views"}/runs/${this.runId}/replay${choice}`);
      if (turn !== this.#asked) return;
      const scene = this.#scene = new SCENES[film.type](film);
      message.hidden = true;
      $("#replay-caption").textContent = scene.caption;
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
