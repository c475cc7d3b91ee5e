import type { Dispatcher } from "../../src/jobs/dispatcher.js";
import { StatusWriter, type WantedStatus } from "../kube/status-writer.js";
import { KINDS } from "../resources/kinds.js";
import type { ControllerContext } from "./context.js";
import type { ClusterDirectory } from "./directory.js";
import { quotaPolicyStatus } from "./quota-policy-status.js";
import { assignmentStatus, engineStatus, optionsStatus, reservationStatus } from "./resource-statuses.js";

/** Keeps the statuses of Engines, Reservations, Assignments, QuotaPolicies and options current. */
export function reportStatuses(
  context: ControllerContext,
  directory: ClusterDirectory,
  dispatcher: Dispatcher,
): void {
  const pools = new StatusWriter(context, () => poolStatuses(directory, dispatcher));
  const settings = new StatusWriter(context, () => settingStatuses(directory));
  const changed = (): void => {
    pools.soon();
    settings.soon();
  };
  directory.on("changed", changed);
  dispatcher.on("stepped", () => pools.later());
  // Someone else may have overwritten a status.
  directory.cluster.on("touched", () => pools.later());
  directory.cluster.assignments.onChange(() => settings.later());
  changed();
}

function poolStatuses({ cluster, engines }: ClusterDirectory, dispatcher: Dispatcher): WantedStatus[] {
  const reports = dispatcher.report().filter(({ name }) => cluster.engines.get(name));
  const pools = new Map(reports.flatMap((report) => report.pools).map((pool) => [pool.reservation, pool]));
  const reservations = cluster.reservations.values();
  const ofEngines = reports.flatMap((report) => {
    const object = cluster.engines.get(report.name);
    const engine = engines.get(report.name);
    if (!object || !engine) return [];
    const reservedSlots = reservations
      .filter(({ spec }) => spec.engine === report.name)
      .reduce((sum, { spec }) => sum + spec.slotCapacity, 0);
    const { concurrencyReason, unavailable, outdated } = engine;
    const status = engineStatus(object, { report, reservedSlots, concurrencyReason, unavailable, outdated });
    return [{ kind: KINDS.Engine, object, status }];
  });
  const ofReservations = reservations.map((object) => {
    const pool = cluster.engines.get(object.spec.engine) && pools.get(object.metadata.name);
    return { kind: KINDS.Reservation, object, status: reservationStatus(object, pool) };
  });
  return [...ofEngines, ...ofReservations];
}

function settingStatuses(directory: ClusterDirectory): WantedStatus[] {
  const configuration = directory.configuration();
  const { routing, options } = configuration;
  const resources = directory.cluster.resources();
  return [
    ...resources.assignments.map((object) => ({
      kind: KINDS.Assignment,
      object,
      status: assignmentStatus(object, routing),
    })),
    ...directory.cluster.quotaPolicies.values().map((object) => ({
      kind: KINDS.QuotaPolicy,
      object,
      status: quotaPolicyStatus(object, configuration, directory.dialects),
    })),
    ...resources.options.map((object) => ({
      kind: object.metadata.namespace ? KINDS.ProjectOptions : KINDS.OrganizationOptions,
      object,
      status: optionsStatus(object, options),
    })),
  ];
}
