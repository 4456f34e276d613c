// The spec being written, addressed by paths such as ["problem", "phases", 0, "tasks"].

/** Text that stands for a value, and which the server reads as YAML. */
export const asYaml = (text) => ({ $yaml: text });
export const yamlOf = (value) => value?.$yaml;
export const isBlock = (value) => value?.constructor === Object && yamlOf(value) === undefined;

export class Draft {
  #inheritedName;

  /** `changed` is called after every edit. */
  constructor(spec, changed) {
    Object.assign(this, { spec, changed });
    this.#inheritedName = spec.name;
  }

  get(path) {
    return path.reduce((block, key) => block?.[key], this.spec);
  }

  /** An undefined value removes the setting, and with it any block that it leaves empty. */
  set(path, value) {
    this.fill(path, value);
    this.changed();
  }

  /** Writes out what the spec means already, which is no edit. */
  fill(path, value) {
    this.spec = withValue(this.spec, path, value) ?? {};
  }

  /** The values over which a sweep takes this setting, if it is an axis. */
  axis(path) {
    const values = this.get(["sweep", "grid", path.join(".")]);
    return Array.isArray(values) ? values : undefined;
  }

  setAxis(path, values) {
    this.set(["sweep", "grid", path.join(".")], values);
  }

  /** Rebuilds a list from the items at `places`. Axes follow their items. */
  arrange(path, places) {
    const [items, prefix] = [this.get(path), `${path.join(".")}.`];
    this.#mapAxes((axis) => {
      const [place, ...rest] = axis.slice(prefix.length).split(".");
      if (!axis.startsWith(prefix) || !/^\d+$/.test(place)) return axis;
      return places.includes(Number(place)) && prefix + [places.indexOf(Number(place)), ...rest].join(".");
    });
    this.set(path, places.map((place) => structuredClone(items[place])));
  }

  /** Starts the problem's or learner's block afresh. The name of a preset or original would now mislead. */
  setKind(role, kind) {
    if (this.spec.name === this.#inheritedName) this.fill(["name"], undefined);
    this.#mapAxes((axis) => axis.split(".")[0] !== role && axis);
    this.set([role], { kind });
  }

  #mapAxes(renamed) {
    const axes = Object.entries(this.get(["sweep", "grid"]) ?? {}).map(([axis, values]) => [renamed(axis), values]);
    const kept = axes.filter(([axis]) => axis);
    if (axes.length) this.set(["sweep", "grid"], kept.length ? Object.fromEntries(kept) : undefined);
  }
}

function withValue(holder, [key, ...rest], value) {
  const inner = rest.length ? withValue(holder?.[key], rest, value) : value;
  if (Array.isArray(holder) && typeof key === "number") return holder.with(key, inner ?? {});
  const block = { ...isBlock(holder) && holder, [key]: inner };
  if (inner === undefined) delete block[key];
  return Object.keys(block).length ? block : undefined;
}
