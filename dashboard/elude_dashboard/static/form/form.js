// The form, generated from the spec's JSON Schema, so that a plug-in's settings need no code here.

import { $, $$, h, keepingFocus } from "../lib/dom.js";
import { control, isLong } from "./controls.js";
import { isBlock, plain, yamlOf } from "./values.js";

const MOST_ITEMS = 100;
const dotted = (path) => path.join(".");
const words = (key) => `${key}`.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
const about = (schema) => schema.description && h("small", {}, schema.description.replaceAll("`", ""));
const isExtra = (schema) => schema.default === null || isBlock(schema.default);
const faultLine = (path) => h("p", { className: "fault", id: `fault-${dotted(path)}` });

export class Form {
  #opened = new Set();
  #faults = [];
  #followers = [];

  constructor(element, draft) {
    Object.assign(this, { element, draft, schema: draft.schema });
  }

  render() {
    const { name, tags, notes, seed, fan_out, sweep } = this.schema.properties;
    this.#followers = [];
    const hint =
      "Point at any setting and press Sweep to try several values of it. Variants and random search are written in the text.";
    const cards = [
      this.#role("problem"),
      this.#role("learner"),
      card(
        "Sweep",
        this.#following(() => this.#field(["sweep", "seeds"], sweep.properties.seeds)),
        h("p", { className: "hint" }, hint),
        faultLine(["sweep"]),
      ),
      card(
        "About this run",
        this.#following(() => this.#field(["name"], name)),
        this.#fields([], { seed, fan_out, tags, notes }),
      ),
    ];
    keepingFocus(this.element, () => this.element.replaceChildren(...cards));
    this.showFaults(this.#faults);
  }

  /** Renews the parts that an edit of another field may have changed. */
  follow() {
    for (const renew of this.#followers) renew();
    this.showFaults(this.#faults);
  }

  #following(make) {
    let part = make();
    this.#followers.push(() => {
      if (part.contains(document.activeElement)) return;
      const stale = part;
      part = make();
      stale.replaceWith(part);
    });
    return part;
  }

  /** Puts each fault beside its field, or else beside the nearest block around it. */
  showFaults(faults) {
    this.#faults = faults;
    for (const line of $$(".fault", this.element)) line.textContent = "";
    for (const input of $$("[aria-invalid]", this.element)) input.ariaInvalid = null;
    for (const { field, place, message } of faults) {
      const steps = field.replace(/^sweep\.grid\./, "").split(".");
      const paths = steps.map((_, cut) => dotted(steps.slice(0, steps.length - cut)));
      const path = paths.find((each) => document.getElementById(`fault-${each}`));
      if (!path) continue;
      document.getElementById(`fault-${path}`).append(path === paths[0] ? `${message} ` : `${place}: ${message} `);
      document.getElementById(`set-${path}`)?.setAttribute("aria-invalid", "true");
      const block = document.getElementById(`fault-${path}`).closest("details");
      if (block) block.open = true;
    }
  }

  #role(role) {
    const kind = this.draft.kindOf(role);
    const suits = (other) => role === "problem" || other["x-family"] === this.draft.kindOf("problem")["x-family"];
    const kinds = Object.entries(this.schema.$defs).filter(([key, other]) =>
      key.startsWith(`${role}.`) && suits(other)
    );
    const chooser = { enum: kinds.map(([, other]) => other.title), default: kind.title, description: kind.description };
    const chosen = this.#then((name) => this.draft.setKind(role, name));
    const { kind: _, phases, ...others } = kind.properties;
    const settings = this.#fields([role], { ...phases && { phases }, ...others });
    return card(words(role), this.#field([role, "kind"], chooser, chosen), settings, faultLine([role]));
  }

  /** Plain settings first, then the blocks that fold away; only the phases lead. */
  #fields(path, properties) {
    const parts = Object.entries(properties).filter(([, schema]) => !schema.writeOnly).map(([key, given]) => {
      const [schema, place] = [plain(given), [...path, key]];
      const value = this.draft.get(place) ?? schema.default;
      if (schema.properties && isBlock(value ?? {})) return [1, this.#block(place, schema)];
      const items = value ?? [];
      if (schema.items?.properties && Array.isArray(items) && items.length <= MOST_ITEMS && items.every(isBlock)) {
        return [key === "phases" ? 0 : 1, this.#items(place, schema, items)];
      }
      return [schema.items?.enum && !place.some(Number.isInteger) ? 1 : 0, this.#field(place, schema)];
    });
    return parts.sort(([a], [b]) => a - b).map(([, element]) => element);
  }

  #field(path, schema, changed = (value) => this.draft.set(path, value)) {
    const [id, key, values] = [`set-${dotted(path)}`, path.at(-1), this.draft.axis(path)];
    const now = () => this.draft.get(path) ?? schema.default ?? null;
    const sweep = ["problem", "learner"].includes(path[0]) && dotted(path) !== "problem.kind" &&
      this.#button(
        `sweep-${dotted(path)}`,
        "Sweep",
        `Sweep ${dotted(path)}`,
        () => this.draft.setAxis(path, values ? undefined : [now()]),
      );
    if (sweep) sweep.ariaPressed = Boolean(values);
    const input = values ? this.#axis(path, schema, values) : control(schema, this.draft.get(path), id, changed);
    input.setAttribute("aria-describedby", `fault-${dotted(path)}`);
    if (input.tagName === "FIELDSET") input.ariaLabel = words(key);
    const size = schema.items?.enum || isLong(schema) ? "full" : ["kind", "name", "seeds"].includes(key) ? "long" : "";
    const header = h("header", {}, h("label", { htmlFor: id }, words(key)), sweep);
    return h("div", { className: `field ${size}` }, header, input, faultLine(path), about(schema));
  }

  #axis(path, schema, values) {
    const change = (edit) => this.draft.setAxis(path, edit(this.draft.axis(path)));
    const rows = values.map((value, index) => {
      const id = `value-${dotted(path)}-${index}`;
      const input = control(
        { ...schema, default: undefined },
        value,
        id,
        (next) => change((all) => all.with(index, next ?? null)),
      );
      input.ariaLabel = `${dotted(path)}, value ${index + 1}`;
      const remove = this.#button(
        `drop-${id}`,
        "×",
        `Remove value ${index + 1}`,
        () => change((all) => all.toSpliced(index, 1)),
      );
      return h("div", { className: "row" }, input, values.length > 1 && remove);
    });
    const add = this.#button(
      `add-${dotted(path)}`,
      "+ Value",
      `Add a value for ${dotted(path)}`,
      () => change((all) => [...all, null]),
    );
    return h("fieldset", { className: "axis" }, rows, add);
  }

  /** An item's optional settings fold away, so that a list of phases reads like a table. */
  #item(path, properties) {
    const only = (extra) =>
      Object.fromEntries(Object.entries(properties).filter(([, each]) => isExtra(each) === extra));
    const more = Object.keys(only(true)).length
      ? this.#block(path, { properties: only(true) }, "More")
      : faultLine(path);
    return [...this.#fields(path, only(false)), more];
  }

  /** Its fields are made only once it is opened: a phase alone has dozens. */
  #block(path, schema, title = words(path.at(-1))) {
    const note = this.#following(() => {
      const given = Object.keys(schema.properties).flatMap((key) => settingsIn(key, this.draft.get([...path, key])));
      return about({ description: given.join(", ") || schema.description }) || h("small");
    });
    const fields = h("div", { className: "fields" });
    const summary = h("summary", { id: `open-${dotted(path)}` }, title, note);
    const block = h(
      "details",
      { className: "block", open: this.#opened.has(dotted(path)) },
      summary,
      faultLine(path),
      fields,
    );
    block.ontoggle = () => {
      this.#opened[block.open ? "add" : "delete"](dotted(path));
      if (block.open && !$("*", fields)) this.render();
    };
    if (block.open) fields.append(...this.#fields(path, schema.properties));
    return block;
  }

  #items(path, schema, items) {
    const [places, noun] = [[...items.keys()], path.at(-1) === "phases" ? "phase" : "item"];
    const current = () => this.draft.get(path) ?? schema.default ?? [];
    const rows = places.map((place) => {
      const tool = (verb, sign, order) => {
        return this.#button(
          `${verb}-${dotted(path)}-${place}`,
          sign,
          `${verb} ${noun} ${place + 1}`,
          () => this.draft.arrange(path, current(), order),
        );
      };
      const raise = tool("Raise", "↑", places.toSpliced(place - 1, 2, place, place - 1));
      const remove = tool("Remove", "×", places.toSpliced(place, 1));
      raise.disabled = !place;
      // The focus follows the item, so that the next press raises it further.
      raise.addEventListener("click", () => document.getElementById(`Raise-${dotted(path)}-${place - 1}`).focus());
      remove.disabled = items.length <= schema.minItems;
      const fields = h("div", { className: "fields" }, this.#item([...path, place], schema.items.properties));
      return h("div", { className: "item" }, h("b", {}, `${place + 1}`), fields, h("div", {}, raise, remove));
    });
    const add = this.#button(`add-${dotted(path)}`, `+ Add ${noun === "phase" ? "a phase" : "one"}`, null, () => {
      // It starts from what can be seen of the last one.
      const seen = Object.entries(current().at(-1) ?? {}).filter(([key]) =>
        !isExtra(schema.items.properties[key] ?? {})
      );
      this.draft.set(path, [...current(), Object.fromEntries(seen)]);
    });
    return h(
      "div",
      { className: "items" },
      h("header", {}, words(path.at(-1)), about(schema)),
      rows,
      faultLine(path),
      add,
    );
  }

  #button(id, text, ariaLabel, act) {
    return h("button", { type: "button", id, className: "quiet small", ariaLabel, onclick: this.#then(act) }, text);
  }

  /** An edit that changes which fields there are. */
  #then(edit) {
    return (value) => {
      edit(value);
      this.render();
    };
  }
}

function settingsIn(key, value) {
  if (isBlock(value)) return Object.entries(value).flatMap((pair) => settingsIn(...pair));
  if (!Array.isArray(value)) return value == null ? [] : [`${key} ${yamlOf(value) ?? value}`];
  return [typeof value[0] === "object" ? `${value.length} ${key}` : `${key} [${value.join(", ")}]`];
}

function card(title, ...fields) {
  return h(
    "section",
    { className: "card" },
    h("header", {}, h("h2", {}, title)),
    h("div", { className: "fields" }, ...fields),
  );
}
