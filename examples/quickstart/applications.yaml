# A made-up listing, shortened from what `kubectl get applications -A -o yaml` prints.
apiVersion: v1
items:
- apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata: {name: shop-api, namespace: argocd, labels: {team: shop}}
  spec:
    project: shop
    source: {repoURL: "https://git.example.com/shop/deploy.git", path: apps/shop-api, targetRevision: main}
    syncPolicy: {automated: {selfHeal: true}}
  status:
    reconciledAt: "2026-03-04T12:00:00Z"
    sync: {status: OutOfSync, revision: b802f384302cb24fbab0a44997e820bf2e8507bb}
    health: {status: Healthy}
    history:
    - id: 0
      revision: fe05bcdcdc4928012781a5f1a2a77cbb5398e106
      deployStartedAt: "2026-03-02T09:10:00Z"
      deployedAt: "2026-03-02T09:10:20Z"
      initiatedBy: {automated: true}
    - id: 1
      revision: ad782ecdac770fc6eb9a62e44f90873fb97fb26b
      deployStartedAt: "2026-03-03T15:30:00Z"
      deployedAt: "2026-03-03T15:30:20Z"
      initiatedBy: {username: admin}
    operationState:
      phase: Failed
      message: "the hook Job/migrate has reached its backoff limit"
      startedAt: "2026-03-04T11:40:00Z"
      finishedAt: "2026-03-04T11:42:10Z"
      operation: {initiatedBy: {automated: true}, sync: {revision: b802f384302cb24fbab0a44997e820bf2e8507bb}}
- apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata: {name: shop-web, namespace: argocd, labels: {team: shop}}
  spec:
    project: shop
    source: {repoURL: "https://git.example.com/shop/deploy.git", path: apps/shop-web, targetRevision: main}
    syncPolicy: {automated: {selfHeal: true}}
  status:
    reconciledAt: "2026-03-04T12:00:00Z"
    sync: {status: Synced, revision: b802f384302cb24fbab0a44997e820bf2e8507bb}
    health: {status: Healthy}
    history:
    - id: 0
      revision: fe05bcdcdc4928012781a5f1a2a77cbb5398e106
      deployStartedAt: "2026-03-02T09:11:00Z"
      deployedAt: "2026-03-02T09:11:20Z"
      initiatedBy: {automated: true}
    - id: 1
      revision: b802f384302cb24fbab0a44997e820bf2e8507bb
      deployStartedAt: "2026-03-04T11:41:00Z"
      deployedAt: "2026-03-04T11:41:20Z"
      initiatedBy: {automated: true}
kind: List
