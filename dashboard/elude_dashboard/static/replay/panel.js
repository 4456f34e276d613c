// Which replay is shown. Until the reader picks one, it follows the run's latest strategy.

import { query, queryOf, remember } from "../lib/address.js";
import { $, $$ } from "../lib/dom.js";
import { request } from "../lib/http.js";
import { MazeScene } from "./maze.js";
import { PeaksScene } from "./peaks.js";
import { Player } from "./player.js";
import { WorldScene } from "./world.js";

const SCENES = { world: WorldScene, maze: MazeScene, peaks: PeaksScene };
const RETRY_SECONDS = 2;
/** Either says which strategy is shown, so each replaces the other. A click on a chart gives one of them. */
const NO_PICK = { iteration: "", entry: "" };

export class Replay {
  /** The iteration whose strategy is shown. */
  iteration;
  #reached = 0;
  #askedAt = 0;
  #asked = 0;
  #retry;
  #scene;
  /** The keys that pausing has put into the address, and that playing on takes out again. */
  #pinned = [];
  #form = $("#replay-request");
  #options = $$("[name]", this.#form);
  #player = new Player({ looped: () => this.#follow(), held: (held) => this.#hold(held) });

  /** `changed` is called when another strategy is shown. */
  constructor(runId, changed) {
    this.runId = runId;
    this.changed = changed;
    this.#form.onsubmit = (event) => event.preventDefault();
    this.#form.onchange = ({ target }) =>
      this.#ask({ ...target.name in NO_PICK && NO_PICK, [target.name]: target.value });
    $("#another").onclick = () => this.#scene && this.#ask(this.#scene.another.request);
    this.#set({});
  }

  /** A replay that plays moves on to the latest when it starts over, and one that stands still when `refreshed`. */
  reached(iteration, refreshed) {
    this.#reached = iteration;
    if (!this.#askedAt) this.#load();
    else if (refreshed && !this.#player.playing) this.#follow();
  }

  pick({ iteration, entry }) {
    this.#ask({ iteration: iteration && Math.min(iteration, this.#reached), entry });
    $("#replay").scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  get #isChosen() {
    return Object.keys({ ...NO_PICK, ...this.#scene?.pin }).some(query);
  }

  #set(changes) {
    remember(changes);
    for (const option of this.#options) option.value = query(option.name);
  }

  #ask(changes) {
    this.#set({ ...changes, frame: "" });
    this.#pinned = this.#pinned.filter((key) => !(key in changes));
    if (this.#askedAt) this.#say("Loading the replay…");
    this.#load();
  }

  #hold(held) {
    if (!held) return this.#set(Object.fromEntries(this.#pinned.splice(0).map((key) => [key, ""])));
    if (this.#isChosen) return;
    // A later film may be on its way. It is dropped, and asked for again after playing on.
    this.#asked += 1;
    this.#askedAt = 1;
    this.#pinned = Object.keys(this.#scene.pin);
    this.#set(this.#scene.pin);
  }

  #follow() {
    if (this.#scene && this.#askedAt < this.#reached && !this.#isChosen) this.#load();
  }

  /** A message takes the place of the replay, and of all that was said about it. */
  #say(message) {
    Object.assign($("#replay-message"), { hidden: false, textContent: message });
    $("#replay-caption").textContent = "";
    this.#player.clear();
    this.#scene = this.iteration = undefined;
    this.changed();
  }

  #show(film) {
    if (!Object.hasOwn(SCENES, film.type)) return this.#say(`This page cannot draw frames of type '${film.type}'.`);
    const scene = this.#scene = new SCENES[film.type](film);
    const offered = this.#options.some(({ name }) => name in scene.another.request);
    Object.assign($("#another"), { textContent: scene.another.label, hidden: !offered });
    $("#replay-message").hidden = true;
    $("#replay-caption").textContent = scene.caption;
    this.#player.show(scene);
    this.iteration = film.iteration;
    this.changed();
  }

  async #load() {
    if (this.#reached < Number($("#replay").dataset.from)) return;
    const turn = ++this.#asked;
    const choice = queryOf(Object.fromEntries(this.#options.map(({ name }) => [name, query(name)])));
    if (!this.#askedAt) this.#say("Loading the replay…");
    this.#askedAt = this.#reached;
    clearTimeout(this.#retry);
    try {
      const film = await request(`${choice ? "api" : "views"}/runs/${this.runId}/replay${choice}`);
      if (turn === this.#asked) this.#show(film);
    } catch (error) {
      if (error.status === undefined) throw error;
      if (turn !== this.#asked) return;
      this.#say(error.passing ? `${error.message} The replay keeps trying.` : error.message);
      if (error.passing) this.#retry = setTimeout(() => this.#load(), 1000 * (error.retryAfter || RETRY_SECONDS));
    }
  }
}
