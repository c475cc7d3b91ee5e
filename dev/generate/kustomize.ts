import { fileURLToPath } from "node:url";
import { run } from "../process.js";
import { program } from "../programs.js";

const CHART = fileURLToPath(new URL("../../charts/fairslot", import.meta.url));

/** Each file of deploy/ that is rendered from the chart, with its templates. */
const RENDERED = {
  "persistent/crds.yaml": ["crds"],
  "persistent/volume.yaml": ["volume"],
  "operator.yaml": ["operator-rbac", "deployment", "service", "tls-access"],
  "access.yaml": ["user-roles", "creator-policy", "cli-access", "metrics-access"],
  "default-engine.yaml": ["resources"],
  "mutating-policies.yaml": ["mutating-policies"],
};

export async function* kustomizeFiles(): AsyncGenerator<[path: string, text: string]> {
  for (const [file, templates] of Object.entries(RENDERED)) {
    const rendered = await run(await program("helm"), [
      ...["template", "fairslot", CHART, "--namespace=fairslot-system", "--kube-version=1.34.0"],
      "--set=firstInstallHooks=false",
      "--api-versions=admissionregistration.k8s.io/v1/MutatingAdmissionPolicy",
      ...templates.map((name) => `--show-only=templates/${name}.yaml`),
    ]);
    yield [
      `deploy/${file}`,
      rendered
        .replace(/^ *(# Source:|app.kubernetes.io\/managed-by:|helm.sh\/).*\n/gm, "")
        .replace(/^ *annotations:\n(?=\S)/gm, ""),
    ];
  }
}
