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
  /** `whole` is the model that this one is a filtered part of. */
  constructor(file, passes = () => true, whole = null) {
    this.file = file;
    this.whole = whole ?? this;
    this.rows = file.rows.filter(passes);
    this.byResource = groupBy(this.rows, (row) => row.resource);
    this.namesakes = findNamesakes(this.byResource);
    this.repos = new Set(this.rows.map((row) => row.repo).filter(Boolean));
    this.byCode = new Map();
    this.byEntry = new Map();
    for (const row of this.rows) {
      for (const node of distinct(GRAINS.map((grain) => codeNode(row, grain)))) add(this.byCode, node, row);
      for (const entry of listIn(row, "entry")) add(this.byEntry, entry, row);
    }
    this.columns = file.columns.filter(passes);
    this.byColumn = new Map(whole ? [] : file.definedColumns?.map((column) => [column, []]));
    for (const row of this.columns)
      for (const name of [row.resource, ...listIn(row, "also")]) add(this.byColumn, name, row);
    this.byTable = groupBy(this.byColumn.keys(), tableOf);
    this.findings = (file.findings ?? []).filter(({ subject }) => passes({ kind: prefixOf(subject) }));
    this.bySubject = groupBy(this.findings, ({ subject }) => subject);
  }

  filtered(kinds, verdicts) {
    const allows = (wanted, value) => !wanted.length || wanted.includes(value);
    const passes = (row) => allows(kinds, row.kind) && allows(verdicts, row.verdict);
    return kinds.length || verdicts.length ? new Model(this.file, passes, this) : this;
  }

  has(node) {
    return this.isResource(node) || this.byCode.has(node) || this.byEntry.has(node) || this.bySubject.has(node);
  }

  isResource(node) {
    const isKnown = this.byResource.has(nameOf(node)) || this.byColumn.has(node) || this.byTable.has(node);
    // A table that nothing uses has no rows, and is known only by a finding.
    const isFound = this.bySubject.has(node) && likenessToCode(node) === LIKENESS.resource;
    return (isKnown || isFound) && !this.byCode.get(node)?.some((row) => row.oriented);
  }

  /** Whether it is an endpoint that no scanned code serves. */
  isOutside(name) {
    if (prefixOf(name) !== "http" || isNameless(name)) return false;
    return !this.whole.repos.has(splitNode(name)[1].split("/")[0]);
  }

  findingsOf(node) {
    return this.bySubject.get(node) ?? [];
  }

  /** By name, with `#?` last. */
  columnsOf(table) {
    return [...(this.byTable.get(table) ?? [])].sort().sort((one, other) => one.endsWith("#?") - other.endsWith("#?"));
  }

  /** The rows of a resource, under any of its names. */
  uses(node) {
    const [name, code] = node.split("\t");
    if (code) return this.deeds(code).filter((row) => row.resource === name);
    const names = [name, ...(this.namesakes.get(name) ?? [])];
    return this.byColumn.get(name) ?? names.flatMap((each) => this.byResource.get(each) ?? []);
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
        above: this.byColumn.has(name)
          ? "column"
          : KINDS.has(prefix)
            ? nounFor(kindCalled(prefix), "singular")
            : prefix,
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
