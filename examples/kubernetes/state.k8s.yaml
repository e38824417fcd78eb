# state serve inside a cluster that it watches. Build the image with the Containerfile here, and name it below. Then:
#   kubectl apply -f state.k8s.yaml
#   kubectl -n state create secret generic state-token --from-literal=token="$(openssl rand -hex 32)"
#   kubectl -n state create secret tls state-tls --cert=tls.crt --key=tls.key
#   kubectl -n state exec state-0 -- state status
#
# For each further cluster, add a kubeconfig to this secret and a line to the manifest below. The kubeconfig must hold
# its own token or certificate, since the image has no cloud's plugin. For private repositories, git-credentials has
# lines such as https://USER:TOKEN@git.example.com.
#   kubectl -n state create secret generic state-access --from-file=staging.kubeconfig --from-file=git-credentials
apiVersion: v1
kind: Namespace
metadata: {name: state}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: state, namespace: state}
---
# serve loads an edit by itself, once the kubelet has brought it to the pod.
apiVersion: v1
kind: ConfigMap
metadata: {name: state, namespace: state}
data:
  state.yaml: |
    store: /data/state.db
    clusters:
      # With `git: true`, a cluster's repositories are asked for commits that CD hasn't seen yet.
      in-cluster: {}
      # staging: {kubeconfig: /access/staging.kubeconfig, git: true}
    resources: {}
  gitconfig: |
    [credential]
    helper = store --file /access/git-credentials
---
# All that it needs, in each cluster. For one namespace, use a Role and a RoleBinding, and give the cluster `namespaces`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: state}
rules:
  - apiGroups: [argoproj.io, apps.hanzo.ai]
    resources: [applications]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: state}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: state}
subjects: [{kind: ServiceAccount, name: state, namespace: state}]
---
# It speaks HTTPS, and reads its certificate at the start. Where a mesh ends TLS, give serve --behind-proxy instead.
apiVersion: v1
kind: Service
metadata: {name: state, namespace: state}
spec:
  selector: {app: state}
  ports: [{name: https, port: 7878}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: state, namespace: state}
spec:
  serviceName: state
  replicas: 1
  selector: {matchLabels: {app: state}}
  template:
    metadata: {labels: {app: state}}
    spec:
      serviceAccountName: state
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, fsGroupChangePolicy: OnRootMismatch, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: state
          image: registry.example.com/state:latest
          args: [serve, --listen, ":7878", --token-file, /token/token, --format, json,
                 --tls-cert, /tls/tls.crt, --tls-key, /tls/tls.key]
          env:
            - {name: STATE_MANIFEST, value: /config/state.yaml}
            - {name: GIT_CONFIG_GLOBAL, value: /config/gitconfig}
            - {name: SQLITE_TMPDIR, value: /data}
          ports: [{name: https, containerPort: 7878}]
          # Not /healthz: on a full disk that fails, and the page and the metrics should still say why.
          readinessProbe: {tcpSocket: {port: https}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: token, mountPath: /token, readOnly: true}
            - {name: tls, mountPath: /tls, readOnly: true}
            - {name: config, mountPath: /config, readOnly: true}
            - {name: access, mountPath: /access, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: token, secret: {secretName: state-token}}
        - {name: tls, secret: {secretName: state-tls}}
        - {name: config, configMap: {name: state}}
        - {name: access, secret: {secretName: state-access, optional: true}}
        - {name: tmp, emptyDir: {}} # for git's fetches
  # A block volume: SQLite's WAL doesn't work on a network file system.
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
