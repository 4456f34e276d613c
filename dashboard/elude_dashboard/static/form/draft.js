// The spec being written, addressed by paths such as ["problem", "phases", 0, "tasks"]. Only an edit changes it.

import { canonical, isBlock, plain, same } from "./values.js";

const ROLES = ["problem", "learner"];
const GRID = ["sweep", "grid"];
const SEEDS = ["sweep", "seeds"];
const settingsOf = ({ problem, learner, seed, sweep }) => ({ problem, learner, seed, sweep });

export class Draft {
  /** The preset or the original, while the name is still the one that came with it. */
  #namedAfter;
  #firstSeeds;
  /** What a change of kind has put aside, by the setting's definition. */
  #shelf = new Map();
  #lastLearners = {};

  /** `changed` is called after every edit. */
  constructor(spec, schema, changed) {
    Object.assign(this, { spec, schema, changed });
    this.#namedAfter = spec;
    this.#firstSeeds = this.get(SEEDS);
  }

  /** Takes over what was written as text. */
  replace(spec) {
    if (spec.name !== this.spec.name) this.#namedAfter = undefined;
    this.spec = spec;
  }

  get(path) {
    return path.reduce((holder, key, depth) => this.#opened(holder, path.slice(0, depth))?.[key], this.spec);
  }

  /** An undefined value removes the setting, and with it any block that it leaves empty. */
  set(path, value) {
    this.#write(path, value);
    if (same(path, ["name"])) this.#namedAfter = undefined;
    // The original's list of seeds would leave another seed without effect.
    const seeds = this.get(SEEDS);
    if (same(path, ["seed"]) && Array.isArray(seeds) && same(seeds, this.#firstSeeds)) this.#write(SEEDS, seeds.length);
    if (this.#namedAfter) {
      // A name may state the settings, so it holds only for those that it came with.
      const holds = same(settingsOf(this.spec), settingsOf(this.#namedAfter));
      this.#write(["name"], holds ? this.#namedAfter.name : undefined);
    }
    this.changed();
  }

  /** The values over which a sweep takes this setting, if it is an axis. */
  axis(path) {
    const values = this.get([...GRID, path.join(".")]);
    return Array.isArray(values) ? values : undefined;
  }

  setAxis(path, values) {
    this.set([...GRID, path.join(".")], values);
  }

  /** Rebuilds a list from its `items` at `places`. Axes and variants follow their items. */
  arrange(path, items, places) {
    const prefix = `${path.join(".")}.`;
    const variants = [this.get(["sweep", "variants"])].flat().map((_, place) => ["sweep", "variants", place]);
    const moved = ([axis, values]) => {
      const [place, ...rest] = axis.slice(prefix.length).split(".");
      if (!axis.startsWith(prefix) || !/^\d+$/.test(place)) return [[axis, values]];
      const now = places.indexOf(Number(place));
      return now < 0 ? [] : [[prefix + [now, ...rest].join("."), values]];
    };
    for (const holder of [...this.#axisBlocks(), ...variants.filter((each) => isBlock(this.get(each)))]) {
      const axes = Object.entries(this.get(holder)).flatMap(moved);
      this.#write(holder, axes.length ? Object.fromEntries(axes) : undefined);
    }
    this.set(path, places.map((place) => items[place]));
  }

  /** The schema of the problem or the learner. */
  kindOf(role) {
    const usual = role === "learner" ? this.kindOf("problem")["x-learner"] : "";
    return this.#kind(role, `${this.get([role, "kind"]) ?? usual ?? ""}`.trim().toLowerCase());
  }

  /** Another problem keeps the learner, or else gets the one that its family last had. */
  setKind(role, name) {
    const [old, learner] = [this.kindOf(role), this.kindOf("learner")];
    this.#exchange(role, old, this.#kind(role, name));
    if (role === "problem") {
      this.#lastLearners[learner["x-family"]] = learner;
      const problem = this.kindOf("problem");
      const next = this.#lastLearners[problem["x-family"]] ?? this.#kind("learner", problem["x-learner"]);
      if (next !== learner || next !== this.kindOf("learner")) this.#exchange("learner", learner, next);
    }
    this.set([role, "kind"], name);
  }

  #kind(role, name) {
    return this.schema.$defs[`${role}.${name}`] ?? { title: name, properties: {} };
  }

  /** Settings that both kinds define alike stay, with their axes. The others wait for a kind that has them. */
  #exchange(role, old, next) {
    const peculiar = (kind, other) =>
      Object.entries(kind.properties).filter(([key, schema]) => !same(schema, other.properties[key]))
        .map(([key, schema]) => [key, canonical([role, key, schema])]);
    for (const [key, definition] of peculiar(old, next)) {
      const axes = this.#axisBlocks().flatMap((block) => Object.keys(this.get(block)).map((axis) => [...block, axis]));
      const paths = [[role, key], ...axes.filter((path) => `${path.at(-1)}.`.startsWith(`${role}.${key}.`))];
      this.#shelf.set(definition, paths.map((path) => [path, this.get(path)]));
      for (const path of paths) this.#write(path, undefined);
    }
    const { kind: _, ...shared } = this.#opened(this.get([role]), [role]) ?? {};
    this.#write([role], { kind: next.title, ...shared });
    for (const [, definition] of peculiar(next, old)) {
      for (const [path, value] of this.#shelf.get(definition) ?? []) this.#write(path, value);
    }
  }

  #axisBlocks() {
    return [GRID, ["sweep", "random", "axes"]].filter((path) => isBlock(this.get(path)));
  }

  /** The block or list at `path` with what it implies written out, so that a change within it keeps the rest. */
  #opened(value, path) {
    if (!ROLES.includes(path[0])) return value;
    if (path.length === 1) return typeof value === "string" ? { kind: value } : value;
    if (value != null) return value;
    const within = (schema, key) => plain((Number.isInteger(key) ? schema.items : schema.properties?.[key]) ?? {});
    const { default: usual, properties } = path.slice(1).reduce(within, this.kindOf(path[0]));
    if (!isBlock(usual)) return usual;
    return Object.fromEntries(Object.entries(usual).filter(([key, each]) => !same(each, properties?.[key]?.default)));
  }

  #write(path, value) {
    const written = (given, depth) => {
      if (depth === path.length) return value;
      const [holder, key] = [this.#opened(given, path.slice(0, depth)), path[depth]];
      const inner = written(holder?.[key], depth + 1);
      if (Array.isArray(holder) && Number.isInteger(key)) return holder.with(key, inner ?? {});
      const block = { ...isBlock(holder) && holder, [key]: inner };
      if (inner === undefined) delete block[key];
      return Object.keys(block).length ? block : undefined;
    };
    this.spec = written(this.spec, 0) ?? {};
  }
}
