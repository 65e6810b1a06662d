// The scene of the whole system: repositories and the resources between them, folded until it can be read.

const MOST_LINKS = { small: 16, roomy: 32, crowded: 72, asked: 200 };
const MOST_LINKED_CODE = 24;
const THE_REST = "\trest";
const SMALLER_SHARE_A_CARD = "Too many to draw one by one: the smaller ones share a card.";

const users = (uses) => signature(uses.map(({ key }) => key));

/** Resources share a card when one of these gives them the same text. */
const FOLDS = {
  none: (node) => node,
  alike: (node, uses) =>
    prefixOf(node) + signature(uses.map(({ key, row }) => key + (row.kind === "http" ? answers(row) : row.writes))),
  users: (node, uses) => [prefixOf(node), users(uses), users(uses.filter(({ row }) => answers(row)))].join("\t"),
  kind: prefixOf,
};

/** Unless more is asked for, only a small system opens with its resources drawn. */
function overviewScene(model, state) {
  const owners = largestFirst(groupBy(model.rows, (row) => row.owner)).map(([owner]) => owner);
  const canSummarise = model.repos.size > 1 && !state.all && (state.by || "repo") === "repo";
  let scene;
  for (const [candidate, mostLinks] of everSmaller(model, owners, state)) {
    if (canSummarise && candidate.links.size > MOST_LINKS.small) return repositoryScene(model, owners);
    scene = candidate;
    if (scene.links.size <= mostLinks) break;
  }
  arrangeAroundHub(model, scene);
  return scene;
}

/** Yields scenes, each with the number of links up to which it is worth drawing. */
function* everSmaller(model, owners, state) {
  const foldsPrivate = owners.length > 1 && state.all !== "1" && !state.verdict;
  const asked = state.by || "repo";
  const scenes = function* (grain, shown, limits) {
    const sorted = sortOut(model, grain, shown, foldsPrivate && grain === "repo");
    const notes = [
      grain !== asked && `Too many to show by ${asked}: search, or pick a kind.`,
      shown && SMALLER_SHARE_A_CARD,
    ];
    for (const [fold, limit] of Object.entries(limits)) {
      yield [Object.assign(compose(model, sorted, FOLDS[fold]), { note: notes.filter(Boolean).join(" ") }), limit];
    }
  };

  for (const grain of GRAINS.slice(GRAINS.indexOf(asked), -1)) {
    yield* scenes(grain, null, { none: MOST_LINKS.asked, alike: MOST_LINKS.asked });
  }
  const plain = model.repos.size ? MOST_LINKS.roomy : MOST_LINKS.crowded;
  const byKind = owners.length <= MOST_LINKED_CODE ? { kind: MOST_LINKS.crowded } : {};
  yield* scenes("repo", null, { none: plain, alike: plain, users: MOST_LINKS.crowded, ...byKind });
  for (let count = MOST_LINKED_CODE; count >= 1; count = Math.floor(count / 2)) {
    const lastResort = count < MOST_LINKED_CODE ? { kind: MOST_LINKS.crowded } : {};
    yield* scenes("repo", new Set(owners.slice(0, count)), { users: MOST_LINKS.crowded, ...lastResort });
  }
}

/** The uses of each resource that will be drawn, and of those that fold into their repository. */
function sortOut(model, grain, shown, foldsPrivate) {
  const keyOf = (code) => (!shown || shown.has(code) ? code : THE_REST);
  const uses = model.rows.map((row) => {
    const code = codeNode(row, grain);
    return { row, code, key: keyOf(code) };
  });
  const direct = groupBy(uses, ({ row, code }) => resourceNode(row, code));
  const [shared, own] = [new Map(), []];
  for (const [node, named] of direct) {
    const all = [...named, ...(model.namesakes.get(node) ?? []).flatMap((other) => direct.get(other) ?? [])];
    if (foldsPrivate && all.every(({ row, key }) => row.repo && key === all[0].key)) own.push(named);
    else shared.set(node, all);
  }
  return { shared, own: own.flat(), keyOf };
}

function compose(model, { shared, own, keyOf }, fold) {
  const scene = new Scene();
  const leader = leaders(shared.keys(), (node) => {
    // The target of one row may be the source of another, and must then be one card.
    if (model.byCode.has(node)) return `\t${node}`;
    const uses = shared.get(node);
    return (node.includes("\t") && fold === FOLDS.kind ? FOLDS.users : fold)(node, uses);
  });
  for (const [node, uses] of shared) {
    for (const { row, code, key } of uses) {
      const resource = scene.card(model.byCode.has(node) ? keyOf(node) : leader.get(node), node, row);
      const user = scene.card(key, code, row);
      if (row.writes) scene.link(user, resource, row, true);
      else scene.link(resource, user, row, true);
    }
  }
  for (const { row, code, key } of own) scene.card(key, code).folded.push(row);
  return scene;
}
