// Shows what `dfg unused` or `dfg impact` found when the page was made: each claim, with its places.

const PLACES_UNFOLDED = 3;
const STATUS_MEANS = new Map([
  ["unproven", "No flow says otherwise, but look at these places before dropping anything."],
  ["unused", "Proven for the code that was scanned. Code that was not may still use them."],
]);

function placeList(model, { title, items, count }) {
  if (!count) return null;
  const item = ([place, text]) => html("li", {}, placeLink(model, place), " ", html("span", { class: "detail" }, text));
  const rest = items.slice(PLACES_UNFOLDED);
  return html(
    "div",
    { class: "places" },
    html("small", {}, title),
    html("ul", {}, items.slice(0, PLACES_UNFOLDED).map(item)),
    rest.length > 0 &&
      html(
        "details",
        {},
        html("summary", {}, `${count - PLACES_UNFOLDED} more`),
        html("ul", {}, rest.map(item)),
        count > items.length && html("p", {}, `The first ${items.length} of ${count} are listed.`),
      ),
  );
}

function findingBody(model, { reason, places }) {
  return [html("div", { class: "why" }, reason), places.map((each) => placeList(model, each))];
}

/** At the top of the list of the node that they are about. */
function findingBoxes(model, node) {
  return model
    .findingsOf(node)
    .map((each) =>
      html("div", { class: "finding", style: tintedBy(each.status) }, badge(each.status), findingBody(model, each)),
    );
}

function findingSections(model, findings) {
  const item = (each) =>
    html(
      "li",
      {},
      html("div", { class: "deed" }, nodeButton(each.subject, { class: "link" }, breakable(each.subject))),
      findingBody(model, each),
    );
  return byStatus(findings).flatMap(([status, having]) =>
    [...groupBy(having, ({ subject }) => model.byColumn.has(subject))].map(([areColumns, some]) =>
      section(
        badge(status, areColumns ? `${status} columns` : status),
        some.length,
        STATUS_MEANS.has(status) && html("p", {}, STATUS_MEANS.get(status)),
        itemList(some, item),
      ),
    ),
  );
}

function reportContent(model) {
  const { title, answer, places } = model.file.report;
  return {
    title,
    lead: html("p", { class: "answer" }, answer),
    sections: findingSections(model, model.findings),
    end: places.map((each) => placeList(model, each)),
  };
}
