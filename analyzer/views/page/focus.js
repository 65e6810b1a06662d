// The scene of one node: what flows into it on the left, what flows out on the right, a column for each step.

const CARDS_IN_COLUMN = 12;
const LINKS_IN_COLUMN = 36;

function focusScene(model, state) {
  const scene = new Scene();
  const name = nameOf(state.focus);
  const grain = state.by || "file";
  scene.more = {};
  if (isNameless(name) && model.isResource(name)) {
    for (const row of model.uses(state.focus)) addNameless(scene, row, grain);
    scene.note = "The name is unknown, so these need not be one resource.";
    if (scene.links.size <= MOST_LINKS.asked) return scene;
    return Object.assign(new Scene(), { more: {}, note: "Too many to draw; they are listed beside this." });
  }
  const centre = scene.card("\tcentre", state.focus);
  centre.isCentre = true;
  scene.more.up = addSide(scene, model, centre, state.up, false, grain);
  scene.more.down = addSide(scene, model, centre, state.down, true, grain);
  return scene;
}

function addNameless(scene, row, grain) {
  const code = codeNode(row, grain);
  const ends = [code, resourceNode(row, code)].map((node) => scene.card(node, node, row));
  scene.link(...(row.writes ? ends : ends.reverse()), row);
}

/** Returns whether there is more beyond the last column. */
function addSide(scene, model, centre, depth, out, grain) {
  const [start] = centre.nodes.keys();
  const placed = new Map([start, ...(model.namesakes.get(start) ?? [])].map((node) => [node, centre]));
  let frontier = [start];
  for (let column = 0; ; column++) {
    const hops = frontier
      .flatMap((from) => hopsFrom(model, from, out, grain))
      .filter(({ to }) => placed.get(to) !== centre);
    const fresh = groupBy(
      hops.filter(({ to }) => !placed.has(to)),
      ({ to }) => to,
    );
    if (column === depth || !hops.length) return fresh.size > 0;
    const leader = foldColumn(model, fresh, placed);
    for (const [node, arriving] of fresh) {
      for (const { row } of arriving) placed.set(node, scene.card(`${out ? ">" : "<"}${leader.get(node)}`, node, row));
    }
    for (const { from, to, row } of hops) {
      const ends = [placed.get(from), placed.get(to)];
      if (ends[0] !== ends[1]) scene.link(...(out ? ends : ends.reverse()), row).leadsBack ||= !fresh.has(to);
    }
    frontier = [...fresh.keys()];
  }
}

function hopsFrom(model, from, out, grain) {
  if (from.includes("\t")) return [];
  return model.flowing(from, out).map((row) => {
    const code = codeNode(row, grain);
    return { from, row, to: row.writes === out ? resourceNode(row, from) : code };
  });
}

/** Puts the nodes of a crowded column into groups, as few as it takes. */
function foldColumn(model, fresh, placed) {
  const origins = (node) => fresh.get(node).map(({ from }) => placed.get(from).key);
  const family = (node) => (model.isResource(node) ? `\t${prefixOf(node)}` : fresh.get(node)[0].row.repo);
  const busiest = new Set(
    largestFirst(groupBy(fresh.keys(), family))
      .slice(0, CARDS_IN_COLUMN / 2)
      .map(([key]) => key),
  );
  const folds = [
    (node) => node,
    (node) => family(node) + signature(origins(node)),
    family,
    (node) => (busiest.has(family(node)) ? family(node) : "\t\trest"),
  ];
  let leader;
  for (const fold of folds) {
    leader = leaders(fresh.keys(), fold);
    const links = new Set([...leader].flatMap(([node, first]) => origins(node).map((origin) => origin + first)));
    if (new Set(leader.values()).size <= CARDS_IN_COLUMN && links.size <= LINKS_IN_COLUMN) break;
  }
  return leader;
}
