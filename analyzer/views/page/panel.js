// The list beside the diagram: each `file:line` of the selected node, card, arrow or verdict.

const LISTS_KEPT = 30;
/** The lists that were shown last, by URL, so that Back finds each as it was left. */
const keptLists = new Map();
let currentList = null;

function forgetLists() {
  keptLists.clear();
  currentList = null;
}

/** Notes how far the list is scrolled, which is lost once it leaves the page. */
function leaveList() {
  if (currentList) currentList.scrollTop = currentList.element.scrollTop;
}

function showPanel(model, scene, state) {
  // A further step changes the picture, and not the list.
  const key = fragmentOf(state.pick ? state : { ...state, up: 1, down: 1 });
  const list = keptLists.get(key) ?? makeList(contentOf(model, scene, state));
  byId("panel").hidden = !list;
  if (list && list !== currentList) {
    keptLists.delete(key);
    keptLists.set(key, list);
    if (keptLists.size > LISTS_KEPT) keptLists.delete(keptLists.keys().next().value);
    setChildren(byId("panel"), list.head, list.element);
    list.element.scrollTop = list.scrollTop;
  }
  currentList = list;
}

function contentOf(model, scene, state) {
  const picked = scene.cards.get(state.pick) ?? scene.links.get(state.pick);
  if (picked) return { ...(picked.rows ? linkContent : cardContent)(model, picked), closing: { pick: "" } };
  const findings = model.findings.filter(({ status }) => status === state.pick);
  if (findings.length)
    return { title: "Found by dfg unused", sections: findingSections(model, findings), closing: { pick: "" } };
  if (model.whole.has(state.focus)) return { ...nodeContent(model, state.focus), closing: UNFOCUSED };
  if (scene.isReport) return reportContent(model);
  const judged = state.verdict ? byVerdict([...model.rows, ...model.columns]) : [];
  if (!judged.length) return null;
  const sections = judged.map(([name, rows]) => flowSection(model, badge(name), rows));
  return { title: "Flows by verdict", sections, closing: { verdict: "" } };
}

/** The head stays in view, with every section's count. */
function makeList(content) {
  if (!content) return null;
  const { above, title, lead, end, closing } = content;
  const sections = content.sections.filter(Boolean);
  const jump = (each) =>
    html(
      "button",
      { class: "pill", onclick: () => goToSection(each) },
      [...each.firstChild.childNodes].map((part) => part.cloneNode(true)),
    );
  const head = html(
    "div",
    { class: "top" },
    closing && html("button", { class: "plain close", "aria-label": "Close", onclick: () => go(closing) }, "✕"),
    html("button", { class: "plain close narrow", onclick: () => showList(false) }, "Picture"),
    above,
    html("h2", {}, breakable(title)),
    sections.length > 1 && html("nav", { "aria-label": "Sections" }, sections.map(jump)),
  );
  return { head, element: html("div", { class: "list" }, lead, sections, end), scrollTop: 0 };
}

function goToSection(element) {
  if (!element) return;
  showList(true);
  element.open = true;
  element.scrollIntoView({ block: "start" });
  element.firstChild.focus({ preventScroll: true });
}

/** On a narrow screen the list and the picture take turns. */
const showList = (wanted) => document.body.classList.toggle("picture-first", !wanted);

function nodeContent(model, node) {
  const { whole } = model;
  const { isCode, prefix, above } = whole.describe(node);
  const messages = KINDS.get(prefix)?.carries_messages;
  const titles = isCode ? ["Reads", "Writes"] : messages ? ["Producers", "Consumers"] : ["Writers", "Readers"];
  const side = (title, out) => {
    const rows = model.flowing(node, out);
    const hidden = whole.flowing(node, out).length - rows.length;
    const element = flowSection(model, title, rows, node, hidden ? "Hidden by the filter." : undefined);
    if (hidden) element.querySelector("summary span").append(` of ${rows.length + hidden}`);
    element.dataset.side = out === Boolean(isCode) ? "writes" : "reads";
    return element;
  };
  const aliases = distinct(whole.uses(node).flatMap((row) => listIn(row, "also"))).filter((name) => name !== node);
  return {
    above: html("small", { class: "kind", style: tinted(prefix) }, above || "code"),
    title: nameOf(node),
    lead: [
      filterNote(model, node),
      aliases.length > 0 && html("p", {}, `Also called ${aliases.join(", ")}`),
      findingBoxes(whole, node),
      whole.byColumn.has(node) && columnNote(whole, node),
      !isCode && blindSpots(whole, node),
    ],
    sections: [side(titles[0], false), side(titles[1], true), columnSection(whole, node)],
  };
}

function filterNote(model, node) {
  const count = (each) => each.uses(node).length + each.deeds(node).length;
  const hidden = count(model.whole) - count(model);
  return hidden > 0 && html("p", {}, `Hidden by the filter: ${counted(hidden, "flow")}. `, clearFilterButton("link"));
}

/** What the lists may be missing. A finding has its own, better account of that. */
function blindSpots(model, node) {
  if (model.file.report) return html("p", {}, "These are only the flows that the report names.");
  if (isNameless(nameOf(node)) || model.findingsOf(node).length) return null;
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

const resourceSections = (model, resources) =>
  bySort(model, resources).map(([kind, names]) => nameSection(kind.product || "Others", names));

function linkContent(model, link) {
  return {
    title: "Along this arrow",
    lead: html("p", {}, `Flows ${endsOf(link)}.`),
    sections: [...resourceSections(model, link.resources), flowSection(model, "Flows", [...link.rows])],
  };
}

function cardContent(model, card) {
  const nodes = [...card.nodes.keys()];
  const rows = distinct([...card.nodes.values()].flat());
  if (card.status) {
    const findings = nodes.flatMap((node) => model.findingsOf(node)).filter(({ status }) => status === card.status);
    return { title: "In this group", sections: findingSections(model, findings) };
  }
  const flows = rows.length > 0 && flowSection(model, "Flows", rows);
  if (nodes.length > 1) return { title: "In this group", sections: [nameSection("Names", nodes), flows] };
  if (!card.folded.length) return { title: nameOf(nodes[0]), sections: [flows] };
  const resources = card.folded.map((row) => row.resource);
  return { title: `${nodes[0]} ${rows.length ? "also uses" : "uses"}`, sections: resourceSections(model, resources) };
}
