// The bars above the diagram: totals, filters, and what the scene is.

function pill(name, pressed, onclick, style, ...children) {
  return html("button", { id: name, class: "pill", "aria-pressed": pressed, onclick, style }, children);
}

function showFilters(whole, state) {
  const kinds = largestFirst(groupBy(whole.byResource.keys(), prefixOf))
    .filter(([prefix]) => prefix)
    .slice(0, KINDS.size);
  const kindPills = kinds.map(([prefix, names], at) =>
    pill(
      `kind-${at}`,
      itemsOf(state.kind).includes(prefix),
      () => toggle("kind", prefix),
      tinted(prefix),
      html("i", {}),
      `${prefix} `,
      html("small", {}, String(names.length)),
    ),
  );
  const verdictPills = byVerdict([...whole.rows, ...whole.columns]).map(([name, rows]) =>
    pill(
      `verdict-${name}`,
      itemsOf(state.verdict).includes(name),
      () => toggle("verdict", name),
      tintedBy(name),
      badge(name),
      html("small", {}, String(rows.length)),
    ),
  );
  const claimPills = byStatus(whole.file.report ? [] : whole.findings).map(([name, findings]) =>
    pill(
      `claims-${name}`,
      state.pick === name,
      () => go({ pick: state.pick === name ? "" : name, kind: "" }),
      tintedBy(name),
      badge(name),
      html("small", {}, String(findings.length)),
    ),
  );
  const grain = state.by || (state.focus ? "file" : "repo");
  const grainPills = [...GRAINS]
    .reverse()
    .map((each) => pill(`by-${each}`, each === grain, () => go({ by: each, pick: "" }), undefined, each));
  setChildren(
    byId("filters"),
    kindPills,
    verdictPills,
    claimPills,
    (state.focus || !whole.file.report) && html("span", { class: "grains" }, html("small", {}, "Code by"), grainPills),
  );
  const repos = whole.repos.size && counted(whole.repos.size, "repository", "repositories");
  byId("totals").textContent = [repos, counted(whole.rows.length, "flow")].filter(Boolean).join(" · ");
}

function showCaption(model, scene, state) {
  const step = (id, text, changes, possible) =>
    html("button", { id, class: "plain", disabled: possible ? undefined : "", onclick: () => go(changes) }, text);
  const caption = byId("caption");
  if (scene.more) {
    const further = (side, text) =>
      step(`more-${side}`, text, { [side]: state[side] + 1 }, scene.more[side] && state[side] < MAX_DEPTH);
    const nearer = (side) =>
      state[side] > 1 && step(`less-${side}`, "Less", { [side]: state[side] - 1, pick: "" }, true);
    const flow = model.isResource(state.focus)
      ? "Writers on the left, readers on the right."
      : "What it reads on the left, what it writes on the right.";
    setChildren(
      caption,
      further("up", "← Further upstream"),
      nearer("up"),
      html("p", {}, scene.note || flow),
      nearer("down"),
      further("down", "Further downstream →"),
    );
    return;
  }
  const unfold = (level, text) =>
    pill(
      `unfold-${level}`,
      state.all === level,
      () => go({ all: state.all === level ? "" : level, pick: "" }),
      undefined,
      text,
    );
  const canUnfold = state.all || [...scene.cards.values()].some((card) => card.folded.length);
  setChildren(
    caption,
    html("p", { class: "lead" }, overviewHint(model, scene, state), " ", scene.note),
    (scene.isSummary || state.all === "shared") && unfold("shared", "Show shared resources"),
    canUnfold && unfold("1", "Show all resources"),
  );
}

function clearFilterButton(style) {
  return html("button", { class: style, onclick: () => go({ kind: "", verdict: "" }) }, "Clear the filter");
}

function overviewHint(model, scene, state) {
  const { whole } = model;
  if (whole.has(state.focus)) return [`Hidden by the filter: ${nameOf(state.focus)}. `, clearFilterButton("plain")];
  if (scene.isReport) return "What is removed is on the left, and the code that stays is on the right.";
  if (shown.loading || byId("notice").hasChildNodes()) return "";
  if (!whole.rows.length) return "No flows yet. Paste or drop a TSV here, or choose Open TSV.";
  if (state.focus) return `Nothing here is called ${nameOf(state.focus)}.`;
  if (!model.rows.length) return ["No flow passes these filters. ", clearFilterButton("plain")];
  if (scene.isSummary) return "Click an arrow for what passes along it, or a repository's counts for what it uses.";
  return "Click any name to see who writes it and who reads it.";
}
