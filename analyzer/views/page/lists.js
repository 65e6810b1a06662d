// The parts of the list beside the diagram: sections, links to source lines, and the item of one flow.

const ITEMS_AT_ONCE = 150;
const UNSHOWN_KEYS = ["times", "days", "calls"];
const KEYS_IN_HEADING = ["function", "verdict", "rule", "why"];

const metadataOf = (row) => [...row.meta].filter(([key]) => !UNSHOWN_KEYS.includes(key));

/** A list that grows on request. */
function itemList(items, itemElement) {
  const list = html("ul", {});
  const more = html("button", { class: "plain", onclick: () => extend(ITEMS_AT_ONCE * 10) });
  const extend = (count) => {
    list.append(...items.slice(list.children.length, list.children.length + count).map(itemElement));
    more.hidden = list.children.length === items.length;
    more.textContent = `Show more (${items.length - list.children.length} left)`;
  };
  extend(ITEMS_AT_ONCE);
  return [list, more];
}

/** The panel's head has a button for each section, with its title and count. */
function section(title, count, ...content) {
  const heading = html("summary", {}, html("b", {}, title), " ", html("span", {}, count.toLocaleString("en")));
  return html("details", { class: "section", open: "" }, heading, content);
}

function nameSection(title, nodes) {
  const item = (node) => html("li", {}, nodeButton(node, { class: "link" }, breakable(nameOf(node))));
  return section(title, nodes.length, itemList([...nodes].sort(), item));
}

/** Live code comes first. Migrations have run already, so they are folded away under it. */
function flowSection(model, title, rows, centre, empty = "None in these flows.") {
  const list = (some) => itemList(inOrder(some), (row) => flowItem(model, row, centre));
  const [live, past] = [rows.filter((row) => !row.ranOnce), rows.filter((row) => row.ranOnce)];
  const migrations =
    past.length > 0 &&
    html("details", { class: "past" }, html("summary", {}, `${past.length} in migrations`), list(past));
  return section(title, rows.length, rows.length ? list(live) : html("p", {}, empty), migrations);
}

/** By file and line, with the flows that name a column before those that only have it through a `*`. */
function inOrder(rows) {
  return [...rows].sort(
    (one, other) =>
      one.meta.has("all columns") - other.meta.has("all columns") ||
      (one.code > other.code) - (one.code < other.code) ||
      one.line - other.line,
  );
}

/** A line breaks after a `/` or `_`, and never between a file's extension and its line number. */
function sourceLink(model, repo, path, line) {
  const href = model.sourceUrl(repo, path, line);
  const [, start, end] = /^(.*?)([^/_]{0,24})$/s.exec(line ? `${path}:${line}` : path);
  const text = [breakable(start), html("span", { class: "unbroken" }, end)];
  return href
    ? html("a", { class: "place", href, target: "_blank", rel: "noreferrer" }, text)
    : html("span", { class: "place" }, text);
}

/** Of `repo:path:line`, or of `path:line` in the given repository. Any other text stays as it is. */
function placeLink(model, text, usualRepo) {
  const [, repo, path, line] = /^(?:([^:]+):)?([^:]+):(\d+)$/.exec(text) ?? [];
  return path ? [repo && `${repo} `, sourceLink(model, repo ?? usualRepo, path, line)] : breakable(text);
}

function flowItem(model, row, centre) {
  const inFunction = codeNode(row, "function");
  const details = metadataOf(row).filter(
    ([key]) => !KEYS_IN_HEADING.includes(key) && !(["also", "setting"].includes(key) && row.resource === centre),
  );
  return html(
    "li",
    {},
    html(
      "div",
      { class: "deed" },
      html("span", { class: "chip", style: tinted(row.kind) }, row.operation),
      row.resource !== centre && nodeButton(row.resource, { class: "link" }, row.resource),
      inFunction !== centre &&
        row.meta.has("function") &&
        nodeButton(inFunction, { class: "link" }, row.meta.get("function")),
      row.verdict && badge(row.verdict),
      historyChart([row], model.file.axis),
    ),
    html(
      "div",
      {},
      row.repo && `${row.repo} `,
      sourceLink(model, row.repo, row.path, row.line),
      !row.line && row.caller !== row.path && ` ${row.caller}`,
    ),
    row.meta.has("why") && html("div", { class: "why" }, row.meta.get("why")),
    details.map(([key, value]) =>
      html("div", { class: "detail" }, key && `${key}: `, detailValue(model, row, key, value)),
    ),
  );
}

function detailValue(model, row, key, value) {
  const each = (element) => listIn(row, key).map((item, at) => [at > 0 && ", ", element(item)]);
  if (key === "entry") return each((entry) => nodeButton(entry, { class: "link" }, entry));
  return key === "via" ? each((place) => placeLink(model, place, row.repo)) : value;
}
