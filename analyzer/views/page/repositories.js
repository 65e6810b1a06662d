// The scene of a large system: a card for each repository, and an arrow wherever one reads what another writes.

const REPOSITORY_CARDS = [16, 11, 7, 4];
const MOST_REPOSITORY_LINKS = 24;

/** The smaller repositories share a card, as few as it takes. */
function repositoryScene(model, owners) {
  let scene;
  for (const count of REPOSITORY_CARDS) {
    scene = linkRepositories(model, new Set(owners.length > count + 1 ? owners.slice(0, count) : owners));
    if (scene.links.size <= MOST_REPOSITORY_LINKS) break;
  }
  if (scene.cards.has(THE_REST)) scene.note = SMALLER_SHARE_A_CARD;
  return scene;
}

function linkRepositories(model, shown) {
  const scene = Object.assign(new Scene(), { isSummary: true });
  const cardOf = (row) => scene.card(shown.has(row.owner) ? row.owner : THE_REST, row.owner);
  for (const row of model.rows) cardOf(row).folded.push(row);
  for (const [resource, named] of model.byResource) {
    if (isNameless(resource)) continue;
    const written = named.filter((row) => row.writes);
    const readers = groupBy(model.flowing(resource, true), cardOf);
    for (const [from, writes] of groupBy(written, cardOf)) {
      for (const [to, reads] of readers) {
        if (from !== to)
          for (const row of [...writes, ...reads]) scene.link(from, to, row, true).resources.add(resource);
      }
    }
  }
  return scene;
}
