// Small tools that every other script uses. Text only ever enters the page as a text node.

const byId = (id) => document.getElementById(id);
const EMBEDDED = JSON.parse(byId("data").textContent);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function setChildren(element, ...children) {
  element.replaceChildren();
  fill(element, {}, children);
}

function add(lists, key, item) {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) add(groups, keyOf(item), item);
  return groups;
}

const distinct = (items) => [...new Set(items)];
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
const largestFirst = (groups) => [...groups].sort((one, other) => other[1].length - one[1].length);
const counted = (count, singular, plural = `${singular}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? singular : plural}`;

const KINDS = new Map(Object.entries(EMBEDDED.kinds).map(([prefix, kind]) => [prefix, { ...kind, prefix }]));
const VERDICTS = new Map(Object.entries(EMBEDDED.verdicts));
const STATUSES = new Map(Object.entries(EMBEDDED.statuses));
const OUTSIDE = {
  prefix: "http",
  product: "Outside services",
  singular: "outside endpoint",
  plural: "outside endpoints",
  colour: KINDS.get("http").colour,
};
const otherKinds = new Map();

function kindCalled(prefix) {
  if (KINDS.has(prefix)) return KINDS.get(prefix);
  const spread = sum([...prefix].map((letter, at) => letter.codePointAt(0) * (at + 1)));
  const colour = prefix ? [...KINDS.values()][spread % KINDS.size].colour : EMBEDDED.codeColour;
  if (!otherKinds.has(prefix))
    otherKinds.set(prefix, { prefix, product: prefix, singular: "resource", plural: "resources", colour });
  return otherKinds.get(prefix);
}

/** "s3 bucket", "tasks" */
function nounFor(kind, number) {
  const noun = kind[number];
  return noun.startsWith(kind.prefix) || ["db", "http"].includes(kind.prefix) ? noun : `${kind.prefix} ${noun}`;
}

const tinted = (prefix) => `--tint: ${kindCalled(prefix).colour}`;

let statusTimer;
function say(message) {
  byId("status").textContent = message;
  clearTimeout(statusTimer);
  statusTimer = setTimeout(() => (byId("status").textContent = ""), 8000);
}

const breakable = (name) => name.split(/(?<=[_/.])/).map((part) => [part, html("wbr", {})]);

function nodeButton(node, attributes, ...children) {
  const name = nameOf(node);
  return html("button", { title: name, "data-node": name, onclick: () => focusOn(node), ...attributes }, children);
}

/** For a promise's `catch`: replaces the browser's own message, which names no cause. */
const because = (message) => () => Promise.reject(new Error(message));
