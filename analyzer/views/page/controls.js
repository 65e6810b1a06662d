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
  const verdictPills = verdictsOf(whole.rows).map(([name, count]) =>
    pill(
      `verdict-${name}`,
      itemsOf(state.verdict).includes(name),
      () => toggle("verdict", name),
      `--tint: ${VERDICTS.get(name).colour}`,
      verdictBadge(name),
      html("small", {}, String(count)),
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
    html("span", { class: "grains" }, html("small", {}, "Code by"), grainPills),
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
  const canUnfold = state.all || [...scene.cards.values()].some((card) => card.folded.length);
  const unfold =
    canUnfold &&
    pill(
      "unfold",
      Boolean(state.all),
      () => go({ all: state.all ? "" : "1", pick: "" }),
      undefined,
      "Show private resources",
    );
  setChildren(caption, html("p", { class: "lead" }, overviewHint(model, state), " ", scene.note), unfold);
}

function overviewHint(model, state) {
  if (!model.file.rows.length) return "No flows yet. Paste or drop a TSV here, or choose Open TSV.";
  if (state.focus) return `Nothing here is called ${nameOf(state.focus)}.`;
  if (!model.rows.length) return "No flow passes these filters.";
  return "Click any name to see who writes it and who reads it.";
}
