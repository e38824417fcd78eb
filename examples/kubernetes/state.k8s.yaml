# state serve inside the cluster that it watches. Build an image that holds only the static binary,
# as the Containerfile here does, and create the token and the certificate:
#   kubectl -n state create secret generic state-token --from-literal=token="$(openssl rand -hex 32)"
#   kubectl -n state create secret tls state-tls --cert=tls.crt --key=tls.key
apiVersion: v1
kind: Namespace
metadata: {name: state}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: state, namespace: state}
---
# All that it needs. For one namespace, use a Role and a RoleBinding, and give serve -n.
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
          args: [serve, --db, /data/state.db, --listen, ":7878", --token-file, /token/token, --format, json,
                 --tls-cert, /tls/tls.crt, --tls-key, /tls/tls.key]
          env: [{name: SQLITE_TMPDIR, value: /data}]
          ports: [{name: https, containerPort: 7878}]
          # Not /healthz: on a full disk that fails, and the page and the metrics should still say why.
          readinessProbe: {tcpSocket: {port: https}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: token, mountPath: /token, readOnly: true}
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes: [{name: token, secret: {secretName: state-token}}, {name: tls, secret: {secretName: state-tls}}]
  # A block volume: SQLite's WAL doesn't work on a network file system.
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
