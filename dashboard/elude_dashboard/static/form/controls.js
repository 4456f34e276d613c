// One value's control, chosen by its JSON Schema. What does not parse is passed on as typed, for the server to explain.

import { h } from "../lib/dom.js";
import { asYaml, yamlOf } from "./draft.js";

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/** The schema without its choice of null, for which an empty control stands. */
export function plain(schema) {
  const choices = schema.anyOf?.filter(({ type }) => type !== "null");
  return choices?.length === 1 ? { ...choices[0], ...schema, anyOf: undefined } : schema;
}

export const isLong = (schema) => schema.format === "textarea" || schema.maxLength > 1000;

export function control(schema, value, id, changed) {
  if (schema.enum || schema.type === "boolean") return choice(schema, value, id, changed);
  if (schema.items?.enum) return chips(schema, value, id, changed);
  const [parse, show] = codec(schema);
  return h(isLong(schema) ? "textarea" : "input", {
    id,
    value: value == null ? "" : show(value),
    placeholder: schema.default == null ? "" : show(schema.default),
    className: schema.format === "textarea" ? "code" : "",
    ...isLong(schema) && { rows: schema.format ? 8 : 1 },
    oninput: ({ target }) => changed(target.value.trim() ? parse(target.value) : undefined),
  });
}

function codec({ type, items }) {
  const show = (value) => typeof value === "string" ? value : yamlOf(value) ?? JSON.stringify(value);
  if (type === "string") return [(text) => text, show];
  if (type === "integer" || type === "number") {
    return [(text) => NUMBER.test(text.trim()) && Number.isFinite(Number(text)) ? Number(text) : text, show];
  }
  if (items?.type === "string") {
    return [(text) => text.split(",").map((word) => word.trim()).filter(Boolean), (words) => [words].flat().join(", ")];
  }
  return [jsonOrYaml, show];
}

function jsonOrYaml(text) {
  try {
    return JSON.parse(text);
  } catch {
    return asYaml(text);
  }
}

function choice(schema, value, id, changed) {
  const current = value ?? schema.default ?? undefined;
  const optional = schema.default == null ? [undefined] : [];
  const values = [...new Set([...optional, ...schema.enum ?? [false, true], current])];
  const words = (each) => each === undefined ? "(not set)" : each === true ? "yes" : each === false ? "no" : `${each}`;
  const options = values.map((each) => h("option", { selected: each === current }, words(each)));
  return h("select", { id, onchange: ({ target }) => changed(values[target.selectedIndex]) }, options);
}

function chips(schema, value, id, changed) {
  const chosen = `${value ?? schema.default ?? ""}`.toLowerCase().split(/[+,\s]+/);
  const boxes = schema.items.enum.map((name) => {
    return h("input", {
      type: "checkbox",
      id: `${id}-${name}`,
      value: name,
      checked: chosen.includes(`${name}`.toLowerCase()),
    });
  });
  function onchange() {
    const names = schema.items.enum.filter((_, index) => boxes[index].checked);
    changed(names.length || schema.default !== null ? names : undefined);
  }
  return h("fieldset", { id, className: "chips", onchange }, boxes.map((box) => h("label", {}, box, box.value)));
}
