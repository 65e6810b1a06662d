// What an arrow looks like, and what its label and its tooltip say.

const OPERATIONS_IN_LABEL = 4;
const ROWS_IN_TOOLTIP = 5;

function setWidths(links) {
  const weights = links.map((link) => Math.sqrt(sum([...link.rows].map((row) => row.weight)) || 1));
  const [least, most] = [Math.min(...weights), Math.max(...weights)];
  const spread = most > least ? Math.min(3.6, most / least - 1) / (most - least) : 0;
  links.forEach((link, at) => (link.width = 1.4 + spread * (weights[at] - least)));
}

function arrowElement(link) {
  const rows = [...link.rows];
  const mark = link.status ?? leadingVerdict(rows);
  const kinds = distinct(rows.map((row) => row.kind));
  const is = (test) => rows.length > 0 && rows.every(test);
  const classes = ["arrow", is((row) => row.uncertain) && "may", is((row) => row.verdict === "dead") && "dead"];
  const style = mark ? tintedBy(mark) : tinted(kinds.length === 1 ? kinds[0] : "");
  if (!rows.length) return svg("g", { class: "arrow plain-link", style }, link.shapes);
  const targets = link.shapes
    .filter((shape) => shape.tagName === "path")
    .map((path) => svg("path", { class: "target", d: path.getAttribute("d") }));
  const attributes = {
    class: classes.filter(Boolean).join(" "),
    style,
    role: "button",
    tabindex: 0,
    "aria-label": `${counted(rows.length, "flow")} ${endsOf(link)}`,
    onclick: () => pick(link.key),
    onkeydown: (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), pick(link.key)),
  };
  return svg("g", attributes, link.shapes, targets);
}

function endsOf({ from, to, both }) {
  const name = ({ nodes, targets }) => {
    const first = targets ? "what is removed" : nameOf([...nodes.keys()][0]);
    return nodes.size > 1 ? `${first} and ${nodes.size - 1} more` : first;
  };
  return both ? `between ${name(from)} and ${name(to)}` : `from ${name(from)} to ${name(to)}`;
}

function labelElement(model, link, detail) {
  const rows = [...link.rows];
  const operations = detail.operations && !link.resources.size ? distinct(rows.map((row) => row.operation)) : [];
  const named = operations.filter(Boolean).sort();
  const text = named.slice(0, OPERATIONS_IN_LABEL).join(", ") + (named.length > OPERATIONS_IN_LABEL ? ", …" : "");
  const parts = [
    ...resourceChips(model, link.resources, detail),
    text && html("span", { class: "operations" }, text),
    ...verdictBadges(rows),
    historyChart(rows, model.file.axis),
  ];
  // The keyboard stops at the arrow, and need not again at its label.
  const attributes = { class: "label", tabindex: -1, onclick: () => pick(link.key) };
  return parts.some(Boolean) ? html("button", attributes, parts) : null;
}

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
