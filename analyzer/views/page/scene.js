// A scene is what gets drawn: cards that each hold one or more nodes, and the links between them.

class Scene {
  cards = new Map();
  links = new Map();
  note = "";

  /** `key` names the card in the URL; the same key gives the same card. */
  card(key, node, row) {
    if (!this.cards.has(key)) this.cards.set(key, { key, nodes: new Map(), folded: [] });
    const card = this.cards.get(key);
    if (!card.nodes.has(node)) card.nodes.set(node, []);
    if (row) card.nodes.get(node).push(row);
    return card;
  }

  /** With `merge`, data that flows both ways makes one link with two heads. `resources` are those that a
   * link between repositories stands for. */
  link(from, to, row, merge) {
    const reverse = merge && from !== to && this.links.get(`${to.key}→${from.key}`);
    const key = reverse ? reverse.key : `${from.key}→${to.key}`;
    if (!this.links.has(key))
      this.links.set(key, { key, from, to, rows: new Set(), resources: new Set(), both: false });
    const link = this.links.get(key);
    if (row) link.rows.add(row);
    link.both ||= Boolean(reverse);
    return link;
  }
}

const signature = (items) => distinct(items).sort().join("\n");
const prefixOf = (node) => splitNode(node)[0];

/** Maps each node to the first node of its group. */
function leaders(nodes, groupOf) {
  const groups = groupBy([...nodes].sort(), groupOf);
  return new Map([...groups.values()].flatMap((group) => group.map((node) => [node, group[0]])));
}
