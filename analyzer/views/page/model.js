// The rows that pass the page's filters, by the nodes that they touch.

const GRAINS = ["function", "file", "repo"];

function codeNode(row, grain) {
  if (grain === "repo") return row.owner;
  const name = grain === "function" && row.oriented && row.meta.get("function");
  return name ? `${row.code}::${name}` : row.code;
}

/** Each piece of code has a nameless resource of its own. */
const resourceNode = (row, code) => (isNameless(row.resource) ? `${row.resource}\t${code}` : row.resource);
const nameOf = (node) => node.split("\t")[0];

class Model {
  constructor(file, kinds = [], verdicts = []) {
    this.file = file;
    this.rows = file.rows.filter(
      (row) => (!kinds.length || kinds.includes(row.kind)) && (!verdicts.length || verdicts.includes(row.verdict)),
    );
    this.byResource = groupBy(this.rows, (row) => row.resource);
    this.namesakes = findNamesakes(this.byResource);
    this.repos = new Set(this.rows.map((row) => row.repo).filter(Boolean));
    this.byCode = new Map();
    this.byEntry = new Map();
    for (const row of this.rows) {
      for (const node of distinct(GRAINS.map((grain) => codeNode(row, grain)))) add(this.byCode, node, row);
      for (const entry of listIn(row, "entry")) add(this.byEntry, entry, row);
    }
  }

  has(node) {
    return this.byResource.has(nameOf(node)) || this.byCode.has(node) || this.byEntry.has(node);
  }

  isResource(node) {
    return this.byResource.has(nameOf(node)) && !this.byCode.get(node)?.some((row) => row.oriented);
  }

  /** The rows of a resource, under any of its names. */
  uses(node) {
    const [name, code] = node.split("\t");
    if (code) return this.deeds(code).filter((row) => row.resource === name);
    return [name, ...(this.namesakes.get(name) ?? [])].flatMap((each) => this.byResource.get(each) ?? []);
  }

  /** The rows in which the node is the code. */
  deeds(node) {
    return this.byCode.get(node) ?? this.byEntry.get(node) ?? [];
  }

  /** The rows that carry data out of the node, or into it. */
  flowing(node, out) {
    return [
      ...this.uses(node).filter((row) => row.writes !== out),
      ...this.deeds(node).filter((row) => row.writes === out),
    ];
  }

  /** What to call a node: its `title`, `above` that where it is, and the `prefix` that colours it. */
  describe(node) {
    const name = nameOf(node);
    const first = this.byCode.get(node)?.[0];
    if (this.isResource(node) || first?.oriented === false) {
      const [prefix, title] = splitNode(name);
      return {
        prefix,
        title: title === "?" ? "? (name unknown)" : title,
        above: KINDS.has(prefix) ? nounFor(prefix, "singular") : prefix,
      };
    }
    if (!first) return { isCode: true, prefix: "", title: name, above: this.byEntry.has(node) ? "entry point" : "" };
    if (!first.repo || node === first.repo) return { isCode: true, prefix: "", title: name, above: "" };
    if (node === first.code) return { isCode: true, prefix: "", title: first.path, above: first.repo };
    return { isCode: true, prefix: "", title: first.meta.get("function"), above: `${first.repo} · ${first.path}` };
  }

  /** The address of a line on GitHub or GitLab, where the scan names the remote and the commit. */
  sourceUrl(repo, path, line) {
    const record = this.file.repositories.get(repo);
    const [remote, commit] = [record?.get("remote") ?? "", record?.get("commit")];
    const match =
      /^(?:(https?|ssh|git(?:\+ssh)?):\/\/)?(?:[^/]*@)?([a-z\d.-]+)(?:(:\d+)?\/|:\/?)([^?#]+?)(?:\.git)?\/?(?:[?#].*)?$/i.exec(
        remote,
      );
    const forge = match && /github|gitlab/i.exec(match[2]);
    if (!forge || !commit || path === "*") return undefined;
    const [, scheme = "", host, port = "", project] = match;
    const origin = /^http/i.test(scheme) ? `${scheme}://${host}${port}` : `https://${host}`;
    const blob = forge[0].toLowerCase() === "gitlab" ? "-/blob" : "blob";
    const steps = `${project}/${blob}/${commit}/${path}`.split("/").map(encodeURIComponent);
    return `${origin}/${steps.join("/")}${line ? `#L${line}` : ""}`;
  }
}
