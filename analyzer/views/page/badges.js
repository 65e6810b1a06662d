// The small marks on cards, arrows and list items: verdicts, findings, and counts of resources.

/** Those of the `known` names that the items have, in that order, each with its items. */
function inOrderOf(known, items, nameOfItem) {
  const groups = groupBy(items, nameOfItem);
  return [...known.keys()].filter((name) => groups.has(name)).map((name) => [name, groups.get(name)]);
}

const byVerdict = (rows) => inOrderOf(VERDICTS, rows, (row) => row.verdict);
const byStatus = (findings) => inOrderOf(STATUSES, findings, (finding) => finding.status);
const markOf = (name) => VERDICTS.get(name) ?? STATUSES.get(name);
const tintedBy = (name) => `--tint: ${markOf(name).colour}`;

/** The verdict that stands for several flows: the gravest. A flow with no evidence takes nothing from the others. */
function leadingVerdict(rows) {
  const names = byVerdict(rows).map(([name]) => name);
  return names.find((name) => name !== "no-evidence") ?? names[0];
}

/** Of a verdict or a finding's status. */
function badge(name, text = name) {
  return html("span", { class: "verdict", style: tintedBy(name), title: name }, `${markOf(name).mark} ${text}`.trim());
}

/** The word if all rows agree, else a count of each. */
function verdictBadges(rows) {
  const found = byVerdict(rows);
  return found.map(([name, having]) => badge(name, found.length === 1 ? name : String(having.length)));
}

/** The resources in groups, the largest first: one for each prefix, and one for the endpoints of outside services. */
function bySort(model, resources) {
  const groups = groupBy(distinct(resources), (name) => (model.isOutside(name) ? OUTSIDE : kindCalled(prefixOf(name))));
  return largestFirst(groups);
}

function resourceChips(model, resources, { isTerse }) {
  const sorts = bySort(model, resources);
  return (isTerse && sorts.length > 1 ? [[kindCalled(""), distinct(resources)]] : sorts).map(([kind, names]) =>
    html(
      "span",
      { class: "chip", style: `--tint: ${kind.colour}`, title: kind.product },
      counted(names.length, nounFor(kind, "singular"), nounFor(kind, "plural")),
    ),
  );
}
