// What a card, a link's label and a tooltip say.

const LINES_IN_CARD = 5;
const LINES_IN_SCENE = 64;
const CARDS_WITH_ENTRIES = 14;
const FUNCTIONS_IN_CARD = 3;
const OPERATIONS_IN_LABEL = 4;
const ROWS_IN_TOOLTIP = 5;
const UNSHOWN_KEYS = ["times", "days", "calls"];

const verdictsOf = (rows) => {
  const groups = groupBy(rows, (row) => row.verdict);
  return [...VERDICTS.keys()].filter((name) => groups.has(name)).map((name) => [name, groups.get(name).length]);
};

function verdictBadge(name, text = name) {
  const { mark, colour } = VERDICTS.get(name);
  return html("span", { class: "verdict", style: `--tint: ${colour}`, title: name }, `${mark} ${text}`.trim());
}

/** The word if all rows agree, else a count of each. */
function verdictBadges(rows) {
  const found = verdictsOf(rows);
  return found.map(([name, count]) => verdictBadge(name, found.length === 1 ? name : String(count)));
}

const breakable = (name) => name.split(/(?<=[_/.])/).map((part) => [part, html("wbr", {})]);

function nodeButton(node, attributes, ...children) {
  return html(
    "button",
    { title: nameOf(node), "data-node": nameOf(node), onclick: () => focusOn(node), ...attributes },
    children,
  );
}

/** The fewer cards there are, the more each says. */
function cardElement(model, card, cardCount) {
  const nodes = [...card.nodes.keys()].sort();
  const { isCode, prefix } = model.describe(nodes[0]);
  const mixed = !isCode && nodes.some((node) => prefixOf(node) !== prefix);
  const classes = [
    "card",
    isCode ? "code" : "resource",
    card.isCentre ? "centre" : "",
    card.column === undefined ? "" : "in-column",
  ];
  const lineCount = Math.max(LINES_IN_CARD, Math.floor(LINES_IN_SCENE / cardCount));
  const body =
    nodes.length > 1
      ? groupBody(model, card, nodes, mixed, lineCount)
      : singleBody(model, card, nodes[0], cardCount <= CARDS_WITH_ENTRIES);
  return html("div", { class: classes.join(" "), style: tinted(mixed ? "" : prefix) }, body, foldedSummary(card));
}

function singleBody(model, card, node, isRoomy) {
  const { title, above } = model.describe(node);
  const head = nodeButton(
    node,
    { class: "head" },
    above && html("small", {}, above),
    html("strong", {}, breakable(title)),
  );
  const rows = card.nodes.get(node).filter((row) => row.code === node && row.meta.has("function"));
  const functions = distinct(rows.map((row) => codeNode(row, "function")));
  const caption = (each) => {
    const [entry] = listIn(model.deeds(each)[0], "entry");
    return [model.describe(each).title, entry && isRoomy && html("small", {}, `in ${entry}`)];
  };
  return [head, lines(card, functions, FUNCTIONS_IN_CARD, caption)];
}

function groupBody(model, card, nodes, mixed, lineCount) {
  const { isCode, prefix } = model.describe(nodes[0]);
  const isRepositories = nodes.every((node) => model.repos.has(node));
  // What all the names start with is said once: a kind, a repository, or the host of endpoints.
  const starts = distinct(nodes.map((node) => /^http:[^/]+(?=\/)|^[^:]+:(?!:)|^/.exec(node)[0]));
  const start = starts.length === 1 ? starts[0] : "";
  const where = isCode ? start.slice(0, -1) : splitNode(start)[1];
  const what = isCode ? (isRepositories ? "more repositories" : "places") : nounFor(mixed ? "" : prefix, "plural");
  const title = `${nodes.length} ${what}${where && ` in ${where}`}`;
  const head = html(
    "button",
    { class: "head", title, onclick: () => go({ pick: card.key }) },
    html("small", {}, title),
  );
  return [head, lines(card, nodes, lineCount, (node) => nameOf(node).slice(start.length))];
}

function lines(card, nodes, most, textOf) {
  const busiest = () => largestFirst(nodes.map((node) => [node, card.nodes.get(node) ?? []])).map(([node]) => node);
  const shown = nodes.length > most ? busiest().slice(0, most - 1) : nodes;
  const marks = (node) =>
    verdictsOf(card.nodes.get(node) ?? [])
      .slice(0, 1)
      .map(([name]) => verdictBadge(name, ""));
  return [
    shown.map((node) => nodeButton(node, { class: "line" }, marks(node), textOf(node))),
    shown.length < nodes.length &&
      html(
        "button",
        { class: "line more", onclick: () => go({ pick: card.key }) },
        `${nodes.length - shown.length} more…`,
      ),
  ];
}

function foldedSummary(card) {
  if (!card.folded.length) return null;
  const resources = groupBy(distinct(card.folded.map((row) => row.resource)), prefixOf);
  const chips = largestFirst(resources).map(([prefix, names]) => {
    const kind = kindCalled(prefix);
    return html(
      "span",
      { class: "chip", style: tinted(prefix), title: kind.product },
      counted(names.length, kind.singular, kind.plural),
    );
  });
  return html(
    "button",
    { class: "folded", onclick: () => go({ pick: card.key }) },
    html("small", {}, "private"),
    html(
      "span",
      { class: "chips" },
      chips,
      verdictsOf(card.folded).map(([name, count]) => verdictBadge(name, `${count} ${name}`)),
    ),
  );
}

function labelElement(link, axis, withOperations) {
  const rows = [...link.rows];
  const operations = withOperations
    ? distinct(rows.map((row) => row.operation))
        .filter(Boolean)
        .sort()
    : [];
  const text =
    operations.slice(0, OPERATIONS_IN_LABEL).join(", ") + (operations.length > OPERATIONS_IN_LABEL ? ", …" : "");
  const parts = [text && html("span", { class: "operations" }, text), ...verdictBadges(rows), historyChart(rows, axis)];
  return parts.some(Boolean) ? html("button", { class: "label", onclick: () => go({ pick: link.key }) }, parts) : null;
}

const metadataOf = (row) => [...row.meta].filter(([key]) => !UNSHOWN_KEYS.includes(key));

function tooltipContent(link) {
  const rows = [...link.rows];
  const describe = (row) => [
    html("strong", {}, row.writes ? `${row.code} → ${row.resource}` : `${row.resource} → ${row.code}`),
    html("div", {}, row.label, row.weight !== 1 && ` · weight ${row.weight}`),
    html(
      "small",
      {},
      metadataOf(row)
        .map(([key, value]) => (key ? `${key}: ${value}` : value))
        .join(", "),
    ),
  ];
  return [
    rows.slice(0, ROWS_IN_TOOLTIP).map((row) => html("div", { class: "row" }, describe(row))),
    rows.length > ROWS_IN_TOOLTIP && html("em", {}, `Click for all ${counted(rows.length, "flow")}`),
  ];
}
