// The scene of an impact report: what is removed, what that does to each resource, and who else uses them.

const FINDINGS_ONE_BY_ONE = 9;
const USERS_ONE_BY_ONE = 8;

const isRemoved = (row) => row.meta.get("impact") === "removed";

function impactScene(model) {
  const scene = Object.assign(new Scene(), { isReport: true });
  const removed = Object.assign(scene.card("\tremoved", ""), { targets: model.file.report.targets, step: 0 });
  const rowsOf = ({ subject }) => model.uses(subject);
  const affected = model.findings.filter(({ status }) => status !== "stays");
  const files = distinct(affected.flatMap(rowsOf).flatMap((row) => (isRemoved(row) ? [] : [row.code])));
  const userCard = (code, row) => {
    const key = files.length > USERS_ONE_BY_ONE ? prefixOf(code) || code : code;
    return scene.card(`user ${key}`, code, row);
  };

  for (const [finding, key] of cardKeys(model)) {
    const card = Object.assign(scene.card(key, finding.subject), { status: finding.status });
    const connect = (other, row, isLeft) => {
      const link = scene.link(...(!row || row.writes ? [other, card] : [card, other]), row, true);
      Object.assign(link, { status: finding.status, runsLeft: (link.from === other) !== isLeft });
    };
    const rows = rowsOf(finding);
    if (finding.cause) connect(userCard(finding.cause), null, true);
    else if (!rows.some(isRemoved)) connect(removed, null, true);
    for (const row of rows) {
      scene.card(key, finding.subject, row);
      if (isRemoved(row)) connect(removed, row, true);
      else if (finding.status === "stays") connect(scene.card("\tkeepers", row.owner, row), row, false);
      else if (!finding.cause) connect(userCard(row.code, row), row, false);
    }
  }
  return scene;
}

/** Maps each finding to the key of its card. The gravest have a card each, and the others one for each status. */
function cardKeys(model) {
  const keys = new Map();
  const groups = byStatus(model.findings);
  let room = FINDINGS_ONE_BY_ONE - groups.length;
  for (const [status, findings] of groups) {
    const isApart = findings.length - 1 <= room;
    room = isApart ? room - (findings.length - 1) : 0;
    for (const each of findings) keys.set(each, `${status} ${isApart ? each.subject : model.isResource(each.subject)}`);
  }
  return keys;
}
