// Services talk both ways, so ranking them by the direction of flow strings them out in a long line.
// Instead the busiest goes in the middle, the others on either side, and each resource between its users.

const REPOS_AROUND_A_HUB = 8;

/** Gives each linked card a `column`, from -2 to 2, if the scene is a few repositories. */
function arrangeAroundHub(model, scene) {
  const ends = [...scene.links.values()].flatMap(({ from, to }) => [
    [from, to],
    [to, from],
  ]);
  const neighbours = new Map(
    largestFirst(groupBy(ends, ([card]) => card)).map(([card, pairs]) => [card, pairs.map(([, other]) => other)]),
  );
  const [hub, ...others] = [...neighbours.keys()].filter((card) => model.byCode.has(card.key));
  if (
    !model.repos.has(hub?.key) ||
    !others.length ||
    others.length > REPOS_AROUND_A_HUB ||
    model.rows.some((row) => !row.oriented)
  )
    return;

  const arrangements = Array.from({ length: 2 ** (others.length - 1) }, (_, choice) => {
    const columns = new Map(others.map((card, at) => [card, (choice << 1) & (1 << at) ? 2 : -2])).set(hub, 0);
    return placeResources(columns, neighbours);
  });
  const [best] = arrangements.sort((one, other) => one.cost - other.cost);
  for (const [card, column] of best.columns) card.column = column;
}

/** The cost is the height of the tallest column, and a little for each long link. */
function placeResources(columns, neighbours) {
  const heights = new Map([-2, -1, 0, 1, 2].map((column) => [column, 0]));
  let length = 0;
  for (const [card, around] of [...neighbours].reverse()) {
    if (!columns.has(card)) {
      const theirs = around.map((each) => columns.get(each));
      const lighterSide = heights.get(-1) <= heights.get(1) ? -1 : 1;
      const column = Math.sign(sum(theirs)) || (theirs.includes(0) ? lighterSide : 0);
      columns.set(card, column);
      length += sum(theirs.map((other) => Math.abs(other - column)));
    }
    heights.set(columns.get(card), heights.get(columns.get(card)) + 2 + Math.min(card.nodes.size, LINES_IN_CARD));
  }
  return { columns, cost: Math.max(...heights.values()) + length / 2 };
}
