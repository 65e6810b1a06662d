// What a card says. `detail` is one of the canvas's levels of detail.

const LINES_IN_CARD = 5;

function cardElement(model, card, detail) {
  if (card.targets) return removedCard(card);
  const nodes = [...card.nodes.keys()].sort();
  const { isCode, prefix } = model.describe(nodes[0]);
  const mixed = !isCode && nodes.some((node) => prefixOf(node) !== prefix);
  const classes = [
    "card",
    isCode && !card.status ? "code" : "resource",
    card.isCentre ? "centre" : "",
    card.column === undefined ? "" : "in-column",
    isCode && isOfMigrations(card) ? "migrations" : "",
  ];
  return html(
    "div",
    { class: classes.join(" "), style: card.status ? tintedBy(card.status) : tinted(mixed ? "" : prefix) },
    nodes.length > 1 ? groupBody(model, card, nodes, mixed, detail) : singleBody(model, card, nodes[0], detail),
    foldedSummary(model, card, detail),
  );
}

function isOfMigrations(card) {
  const rows = [...card.nodes.values()].flat();
  return card.step && rows.length > 0 && rows.every((row) => row.ranOnce);
}

function removedCard({ targets }) {
  const more = targets.length - LINES_IN_CARD;
  return html(
    "div",
    { class: "card code" },
    html("div", { class: "head" }, html("strong", {}, "To be removed")),
    targets.slice(0, LINES_IN_CARD).map((target) => html("div", { class: "line" }, breakable(target))),
    more > 0 && html("div", { class: "line more" }, `${more} more`),
  );
}

function singleBody(model, card, node, detail) {
  const { title, above } = model.describe(node);
  const status = card.status ?? model.findingsOf(node)[0]?.status;
  const head = nodeButton(
    node,
    { class: "head" },
    (above || status) && html("small", {}, above, status && [" ", badge(status)]),
    html("strong", {}, breakable(title)),
  );
  const rows = card.nodes.get(node).filter((row) => row.code === node && row.meta.has("function"));
  const functions = groupBy(rows, (row) => codeNode(row, "function"));
  const caption = (each) => {
    const [entry] = listIn(functions.get(each)[0], "entry");
    return [
      breakable(model.describe(each).title),
      entry && detail.entries && html("small", {}, "in ", breakable(entry)),
    ];
  };
  return [head, detail.functions > 0 && lines(card, functions, detail.functions, caption)];
}

function groupBody(model, card, nodes, mixed, detail) {
  const { isCode, prefix } = model.describe(nodes[0]);
  // What all the names start with is said once: a kind, a repository, or the host of endpoints.
  const starts = distinct(nodes.map((node) => /^http:[^/]+(?=\/)|^[^:]+:(?!:)|^/.exec(node)[0]));
  const start = starts.length === 1 ? starts[0] : "";
  const where = isCode ? start.slice(0, -1) : splitNode(start)[1];
  const repositories = card.key === THE_REST ? "more repositories" : "repositories";
  const code = nodes.every((node) => model.repos.has(node)) ? repositories : "places";
  const what = isCode
    ? isOfMigrations(card)
      ? "migrations"
      : code
    : nounFor(kindCalled(mixed ? "" : prefix), "plural");
  const head = html(
    "button",
    { class: "head", onclick: () => pick(card.key) },
    html("small", {}, `${nodes.length} ${what}${where && ` in ${where}`}`, card.status && [" ", badge(card.status)]),
  );
  const members = new Map(nodes.map((node) => [node, card.nodes.get(node)]));
  const textOf = (node) => breakable(nameOf(node).slice(start.length));
  return [head, !isOfMigrations(card) && lines(card, members, detail.lines, textOf)];
}

/** A line for each node in `members`, which maps them to their rows; or, of too many, for the busiest. */
function lines(card, members, most, textOf) {
  const shown = members.size > most ? largestFirst(members).slice(0, most - 1) : [...members];
  const left = members.size - shown.length;
  return [
    shown.map(([node, rows]) => {
      const verdict = leadingVerdict(rows);
      return nodeButton(node, { class: "line" }, verdict && badge(verdict, ""), textOf(node));
    }),
    left > 0 && html("button", { class: "line more", onclick: () => pick(card.key) }, `${left} more…`),
  ];
}

/** The resources that have no card of their own. */
function foldedSummary(model, card, detail) {
  if (!card.folded.length) return null;
  const resources = card.folded.map((row) => row.resource);
  return html(
    "button",
    { class: "folded chips", title: "List these", onclick: () => pick(card.key) },
    resourceChips(model, resources, detail),
    byVerdict(card.folded).map(([name, rows]) => badge(name, `${rows.length} ${name}`)),
  );
}
