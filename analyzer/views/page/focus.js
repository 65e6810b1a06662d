// The scene of one node: what flows into it on the left, what flows out on the right, a column for each step.

const CARDS_IN_COLUMN = 10;
const LINKS_IN_COLUMN = 36;
const MIGRATIONS = "\t\tmigrations";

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
  Object.assign(centre, { isCentre: true, step: 0 });
  scene.more.up = addSide(scene, model, centre, state.up, false, grain);
  scene.more.down = addSide(scene, model, centre, state.down, true, grain);
  return scene;
}

function addNameless(scene, row, grain) {
  const code = codeNode(row, grain);
  const ends = [code, resourceNode(row, code)].map((node) => scene.card(node, node, row));
  scene.link(...(row.writes ? ends : ends.reverse()), row);
}

/**
 * Walks from stop to stop, each a resource or a function. A file whose functions are reached at different steps has a
 * card at each. Returns whether there is more beyond the last column.
 */
function addSide(scene, model, centre, depth, out, grain) {
  const [start] = centre.nodes.keys();
  const placed = new Map([start, ...(model.namesakes.get(start) ?? [])].map((stop) => [stop, centre]));
  let hops = hopsAlong(start, model.flowing(start, out), out, grain);
  for (let step = 1; ; step++) {
    hops = hops.filter(({ to, node }) => placed.get(to) !== centre && node !== start);
    const fresh = new Set(hops.filter(({ to }) => !placed.has(to)));
    if (step > depth || !hops.length) return fresh.size > 0;
    const leader = foldColumn(
      model,
      groupBy(fresh, ({ node }) => node),
      placed,
    );
    for (const { to, node, row } of fresh) {
      const card = scene.card(`${out ? ">" : "<"}${step}${leader.get(node)}`, node, row);
      card.step = out ? step : -step;
      placed.set(to, card);
    }
    for (const hop of hops) {
      const ends = [placed.get(hop.from), placed.get(hop.to)];
      if (ends[0] !== ends[1]) scene.link(...(out ? ends : ends.reverse()), hop.row).leadsBack ||= !fresh.has(hop);
    }
    hops = [...groupBy(fresh, ({ to }) => to)].flatMap(([stop, arriving]) =>
      hopsAlong(
        stop,
        rowsLeaving(
          model,
          stop,
          arriving.map(({ row }) => row),
          out,
        ),
        out,
        grain,
      ),
    );
  }
}

function rowsLeaving(model, stop, arriving, out) {
  if (stop.includes("\t")) return [];
  const isFunction = arriving.every((row) => row.oriented && row.writes !== out);
  return isFunction ? onward(model, arriving, out) : model.flowing(stop, out);
}

/** `to` is the next stop, and `node` what is drawn for it. */
function hopsAlong(from, rows, out, grain) {
  return rows.map((row) => {
    if (row.writes !== out) return { from, row, to: codeNode(row, "function"), node: codeNode(row, grain) };
    const to = resourceNode(row, from);
    return { from, row, to, node: to };
  });
}

/** Puts the nodes of a crowded column into groups, as few as it takes. Migrations never share one with live code. */
function foldColumn(model, fresh, placed) {
  const origins = (node) => fresh.get(node).map(({ from }) => placed.get(from).key);
  const family = (node) => {
    if (model.isResource(node)) return `\t${prefixOf(node)}`;
    const hops = fresh.get(node);
    return hops.every(({ row }) => row.ranOnce) ? MIGRATIONS : hops[0].row.repo;
  };
  const busiest = new Set(
    largestFirst(groupBy(fresh.keys(), family))
      .slice(0, CARDS_IN_COLUMN / 2)
      .map(([key]) => key),
  ).add(MIGRATIONS);
  const folds = [
    (node) => (family(node) === MIGRATIONS ? MIGRATIONS : node),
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
