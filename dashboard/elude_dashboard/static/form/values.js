// Plain data and its JSON Schema, and how a typed text stands for a value. What does not parse is passed on as typed,
// for the server to explain.

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/** Text that stands for a value, and which the server reads as YAML. */
const asYaml = (text) => ({ $yaml: text });
export const yamlOf = (value) => value?.$yaml;
export const isBlock = (value) => value?.constructor === Object && yamlOf(value) === undefined;

/** JSON in which the order of keys does not show. */
export function canonical(value) {
  const sorted = (block) => Object.fromEntries(Object.keys(block).sort().map((key) => [key, block[key]]));
  return JSON.stringify(value, (_, each) => isBlock(each) ? sorted(each) : each);
}

export const same = (a, b) => canonical(a) === canonical(b);

/** The schema without its choice of null, for which an empty control stands. */
export function plain(schema) {
  const choices = schema.anyOf?.filter(({ type }) => type !== "null");
  return choices?.length === 1 ? { ...choices[0], ...schema, anyOf: undefined } : schema;
}

export const isListOfTexts = (schema) => schema.items?.type === "string" && !schema.items.enum;

/** How a setting's text is read, and how its value is shown. A text that reads as undefined leaves the default. */
export function codec(schema) {
  const types = (schema.anyOf ?? [schema]).map(({ type }) => type).filter((type) => type !== "null");
  const show = (value) => typeof value === "string" ? value : yamlOf(value) ?? JSON.stringify(value);
  if (schema.type === "string" || schema.format === "textarea") return { read: (text) => text || undefined, show };
  const unlessBlank = (read) => (text) => text.trim() ? read(text.trim()) : undefined;
  if (["integer", "number"].includes(schema.type)) return { read: unlessBlank(readNumber), show };
  if (isListOfTexts(schema)) {
    const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
    return { read: unlessBlank(lines), show: (texts) => [texts].flat().join("\n") };
  }
  const read = (text) => readAny(text, types);
  // Text that would be read back as something else goes in quotes.
  return { read: unlessBlank(read), show: (value) => read(show(value)) === value ? show(value) : quoted(value) };
}

const quoted = (value) => yamlOf(value) ?? JSON.stringify(value);
const readNumber = (text) => NUMBER.test(text) && Number.isFinite(Number(text)) ? Number(text) : text;

function readAny(text, types) {
  // "0,5" or "1,000" may be one number, so it makes no list.
  const bare = !/^([[{]|- )|\d,\d|\n/.test(text);
  const listed = bare && types.includes("array") && (types.length === 1 || text.includes(","));
  try {
    return JSON.parse(listed ? `[${text}]` : text);
  } catch {
    if (types.includes("string") && !/^[[{]/.test(text)) return types.includes("number") ? readNumber(text) : text;
    return asYaml(listed ? `[${text}]` : text);
  }
}
