// The opening scene: repositories and the resources between them, folded until it can be read.

const LINKS_IN_OVERVIEW = 64;
const LINKS_WHEN_ASKED = 200;

/** Whether the row is the one that serves a route or takes a message. */
const answers = (row) => row.meta.has("serves") || (!row.writes && Boolean(kindCalled(row.kind).carries_messages));

/** Which resources share a card: none; those used alike; those with the same users; all of a kind. */
const RESOURCE_FOLDS = [
  (node) => node,
  (node, uses) => prefixOf(node) + signature(uses.map(({ code, row }) => code + (row.kind === "http" ? answers(row) : row.writes))),
  (node, uses) => [prefixOf(node), ...[uses, uses.filter(({ row }) => answers(row))].map((some) => signature(some.map(({ code }) => code)))].join("\t"),
  (node) => (isNameless(nameOf(node)) ? node : prefixOf(node)),
];

function overviewScene(model, state) {
  const scene = foldedScene(model, state);
  arrangeAroundHub(model, scene);
  return scene;
}

function foldedScene(model, state) {
  const owners = largestFirst(groupBy(model.rows, (row) => row.owner)).map(([owner]) => owner);
  const foldsPrivate = owners.length > 1 && !state.all && !state.verdict;
  let scene;
  for (const grain of GRAINS.slice(GRAINS.indexOf(state.by || "repo"))) {
    const { shared, own } = sortOut(model, grain, foldsPrivate && grain === "repo");
    for (const fold of grain === "repo" ? RESOURCE_FOLDS : RESOURCE_FOLDS.slice(0, 2)) {
      scene = compose(model, shared, own, fold, (code) => code);
      if (state.by && grain !== state.by) scene.note = `Too many to show by ${state.by}: search, or pick a kind.`;
      const roomy = !model.repos.size || RESOURCE_FOLDS.indexOf(fold) > 1;
      if (scene.links.size <= (grain !== "repo" ? LINKS_WHEN_ASKED : roomy ? LINKS_IN_OVERVIEW : LINKS_IN_OVERVIEW / 2)) return scene;
    }
    for (let count = 16; grain === "repo" && scene.links.size > LINKS_IN_OVERVIEW && count >= 1; count /= 2) {
      const shown = new Set(owners.slice(0, count));
      scene = compose(model, shared, own, RESOURCE_FOLDS.at(-1), (code) => (shown.has(code) ? code : "\trest"));
      scene.note = "Too many to draw one by one: the smaller ones share a card.";
    }
  }
  return scene;
}

/** The uses of each resource that will be drawn, and the rows of those that fold into their repository. */
function sortOut(model, grain, foldsPrivate) {
  const uses = model.rows.map((row) => ({ row, code: codeNode(row, grain) }));
  const direct = groupBy(uses, ({ row, code }) => resourceNode(row, code));
  const [shared, own] = [new Map(), []];
  for (const [node, named] of direct) {
    const all = [...named, ...(model.namesakes.get(node) ?? []).flatMap((other) => direct.get(other) ?? [])];
    const isPrivate = all.every(({ row }) => row.repo && row.repo === all[0].row.repo);
    if (foldsPrivate && isPrivate) own.push(named);
    else shared.set(node, all);
  }
  return { shared, own: own.flat() };
}

function compose(model, shared, own, fold, cardOf) {
  const scene = new Scene();
  // The target of one row may be the source of another, and must then be one card.
  const isCodeToo = (node) => model.byCode.has(node);
  const leader = leaders(shared.keys(), (node) => (isCodeToo(node) ? `\t${node}` : fold(node, shared.get(node))));
  for (const [node, uses] of shared) {
    for (const { row, code } of uses) {
      const resource = scene.card(isCodeToo(node) ? cardOf(node) : leader.get(node), node, row);
      const user = scene.card(cardOf(code), code, row);
      if (row.writes) scene.link(user, resource, row, true);
      else scene.link(resource, user, row, true);
    }
  }
  for (const { row, code } of own) scene.card(cardOf(code), code).folded.push(row);
  return scene;
}
