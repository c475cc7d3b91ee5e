import type { QuotaName } from "../../src/quotas/catalogue.js";
import { limitsUnder } from "../../src/quotas/limits.js";
import { whyNotEnforced, whyReserved } from "../../src/quotas/measures.js";
import type { Dialect } from "../../src/sql/statement.js";
import { includes, levelOf } from "../configuration/assignee.js";
import type { ClusterConfiguration } from "../configuration/configuration.js";
import { type EffectiveQuotas, policyOf } from "../configuration/quotas.js";
import type { StatusDraft } from "../kube/status-writer.js";
import type { QuotaPolicy, QuotaPolicyStatus } from "../resources/types.js";

export function quotaPolicyStatus(
  policy: QuotaPolicy,
  configuration: ClusterConfiguration,
  dialects: ReadonlyMap<string, Dialect>,
): StatusDraft<QuotaPolicyStatus> {
  const limits = limitsUnder([policyOf(policy)]);
  const effective = configuration.quotas;
  const assignees = [...effective.namespaces.values()].filter((each) => includes(policy.spec.assignee, each));
  const notEnforced = (Object.keys(limits.setBy) as QuotaName[]).flatMap((quota) => {
    const projects = assignees
      .map(({ name }) => name)
      .filter((name) => effective.limitsOf(name).setBy[quota] === policy.metadata.name);
    return [...dialects].flatMap(([engine, dialect]) => {
      const message =
        whyNotEnforced(quota, dialect, limits) ??
        whyReserved(quota, { engine, projects, limits }, configuration);
      return message === undefined ? [] : [{ quota, engine, message }];
    });
  });
  const { project } = policy.spec.assignee;
  const missing = project !== undefined && !effective.namespaces.has(project);
  const remarks = [
    ...(missing ? [["ProjectMissing", `Namespace "${project}" does not exist.`]] : []),
    ...overridden(policy, effective).map((message) => ["Overridden", message]),
    ...notEnforced.map(({ quota, engine, message }) => [
      "NotEnforced",
      `${quota} is not enforced on engine "${engine}". ${message}`,
    ]),
    ...(policy.spec.paused ? [["Paused", "The assignee's jobs wait."]] : []),
  ];
  const reason = remarks[0]?.[0] ?? "InEffect";
  const message = remarks.map(([, text]) => text).join(" ") || "These limits are in effect.";
  return {
    notEnforced: notEnforced.length > 0 ? notEnforced : undefined,
    conditions: [{ type: "Ready", status: "True", reason, message }],
  };
}

/** Losing to a narrower policy is what levels are for. Losing at one's own level is more often a mistake. */
function overridden(policy: QuotaPolicy, effective: EffectiveQuotas): string[] {
  const { assignee } = policy.spec;
  const projects = assignee.organization
    ? [undefined]
    : [...effective.namespaces.values()].filter((project) => includes(assignee, project));
  const rivals = new Set<QuotaPolicy>();
  for (const project of projects) {
    for (const other of effective.policiesOf(project)) {
      if (other.metadata.uid === policy.metadata.uid) break;
      if (levelOf(other.spec.assignee) === levelOf(assignee)) rivals.add(other);
    }
  }
  return [...rivals].flatMap((rival) => {
    const lost = settingsOf(policy).filter((name) => settingsOf(rival).includes(name));
    return lost.length > 0
      ? [`The older QuotaPolicy "${rival.metadata.name}" decides ${lost.join(", ")}.`]
      : [];
  });
}

function settingsOf({ spec }: QuotaPolicy): string[] {
  return [...Object.keys(spec.limits ?? {}), ...(spec.paused === undefined ? [] : ["paused"])];
}
