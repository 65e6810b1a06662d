// The list beside the diagram: each `file:line` of the selected node, card or link.

const ITEMS_AT_ONCE = 150;
const KEYS_IN_HEADING = ["function", "verdict", "rule"];

function showPanel(model, scene, state, axis) {
  const picked = scene.cards.get(state.pick) ?? scene.links.get(state.pick);
  const panel = byId("panel");
  panel.hidden = !picked && !model.has(state.focus);
  if (panel.hidden) return;
  const places = (title, rows, centre) => section(title, inOrder(rows), (row) => placeItem(model, row, centre, axis));
  const close = html(
    "button",
    { class: "plain close", "aria-label": "Close", onclick: () => go(picked ? { pick: "" } : UNFOCUSED) },
    "✕",
  );
  setChildren(panel, close, picked ? pickedContent(picked, places) : nodeContent(model, state.focus, places));
  panel.scrollTo(0, 0);
}

function nodeContent(model, node, places) {
  const { isCode, prefix, above } = model.describe(node);
  const [into, out] = [model.flowing(node, false), model.flowing(node, true)];
  const [coming, going] = isCode
    ? ["Reads", "Writes"]
    : KINDS.get(prefix)?.carries_messages
      ? ["Producers", "Consumers"]
      : ["Writers", "Readers"];
  const aliases = isCode
    ? []
    : distinct([...into, ...out].flatMap((row) => listIn(row, "also"))).filter((name) => name !== node);
  return [
    html("small", { class: "kind", style: tinted(prefix) }, above || "code"),
    html("h2", {}, nameOf(node)),
    aliases.length > 0 && html("p", {}, `Also called ${aliases.join(", ")}`),
    blindSpots(model, node, isCode),
    places(coming, into, node),
    places(going, out, node),
  ];
}

/** What the lists may be missing. */
function blindSpots(model, node, isCode) {
  if (isCode || isNameless(nameOf(node))) return null;
  const unknown = `${prefixOf(node)}:?`;
  const count = model.byResource.get(unknown)?.length;
  const unread = model.file.unread.length;
  if (!count && !unread) return null;
  return html(
    "p",
    {},
    "There may be others: ",
    count && nodeButton(unknown, { class: "link" }, `${counted(count, "flow")} with an unknown name`),
    count && unread && ", and ",
    unread && `${counted(unread, "file")} that could not be read`,
    ".",
  );
}

function pickedContent(picked, places) {
  if (picked.rows) return [html("h2", {}, "Along this arrow"), places("Flows", [...picked.rows])];
  const nodes = [...picked.nodes.keys()].sort();
  const item = (node) => html("li", {}, nodeButton(node, { class: "link" }, nameOf(node)));
  if (nodes.length > 1) return [html("h2", {}, "In this group"), section("Names", nodes, item)];
  const own = groupBy(distinct(picked.folded.map((row) => row.resource)).sort(), prefixOf);
  if (!own.size) return [html("h2", {}, nameOf(nodes[0])), places("Flows", distinct(picked.nodes.get(nodes[0])))];
  return [
    html("h2", {}, `Only ${nodes[0]} uses`),
    [...own].map(([prefix, names]) => section(kindCalled(prefix).product, names, item)),
  ];
}

function inOrder(rows) {
  const ranOnce = (row) => row.meta.has("migration") && !row.meta.has("view");
  return [...rows].sort(
    (one, other) =>
      ranOnce(one) - ranOnce(other) || (one.code > other.code) - (one.code < other.code) || one.line - other.line,
  );
}

function section(title, items, itemElement) {
  const list = html("ul", {});
  const more = html("button", { class: "plain", onclick: () => extend(ITEMS_AT_ONCE * 10) });
  const extend = (count) => {
    list.append(...items.slice(list.children.length, list.children.length + count).map(itemElement));
    more.hidden = list.children.length === items.length;
    more.textContent = `Show more (${items.length - list.children.length} left)`;
  };
  extend(ITEMS_AT_ONCE);
  const heading = html("summary", {}, `${title} `, html("span", {}, String(items.length)));
  return html("details", { open: "" }, heading, items.length ? list : html("p", {}, "None in these flows."), more);
}

function sourceLink(model, repo, path, line) {
  const href = model.sourceUrl(repo, path, line);
  const text = line ? `${path}:${line}` : path;
  return href
    ? html("a", { class: "place", href, target: "_blank", rel: "noreferrer" }, text)
    : html("span", { class: "place" }, text);
}

function placeItem(model, row, centre, axis) {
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
      row.verdict && verdictBadge(row.verdict),
      historyChart([row], axis),
    ),
    html(
      "div",
      {},
      row.repo && `${row.repo} `,
      sourceLink(model, row.repo, row.path, row.line),
      !row.line && row.caller !== row.path && ` ${row.caller}`,
    ),
    details.map(([key, value]) =>
      html("div", { class: "detail" }, key && `${key}: `, detailValue(model, row, key, value)),
    ),
  );
}

function detailValue(model, row, key, value) {
  if (key === "entry")
    return listIn(row, key).map((entry, at) => [at && ", ", nodeButton(entry, { class: "link" }, entry)]);
  const via = key === "via" && /^(?:([^:]+):)?([^:]+):(\d+)$/.exec(value);
  return via ? [via[1] && `${via[1]} `, sourceLink(model, via[1] ?? row.repo, via[2], via[3])] : value;
}
