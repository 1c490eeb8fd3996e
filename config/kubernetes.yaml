# One gateway on SQLite. For several, put MARTLET_DATABASE=postgres://… into the secret and raise the replicas.
#   kubectl create secret generic martlet --from-literal=MARTLET_API_KEY=… --from-file=APNS_KEY=AuthKey_ABC123DEFG.p8
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: martlet}
spec:
  serviceName: martlet
  replicas: 1
  selector: {matchLabels: {app: martlet}}
  template:
    metadata: {labels: {app: martlet}}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: martlet
          image: martlet:latest  # Built from the Dockerfile, and pushed to a registry of yours.
          ports: [{name: http, containerPort: 8080}]
          envFrom: [{secretRef: {name: martlet}}]
          env:
            - {name: MARTLET_APP, value: shop}
            - {name: APNS_BUNDLE_ID, value: com.example.shop}
            - {name: APNS_TEAM_ID, value: DEF123GHIJ}
            - {name: APNS_KEY_ID, value: ABC123DEFG}
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 300}
          livenessProbe: {httpGet: {path: /healthz, port: http}}
          readinessProbe: {httpGet: {path: /readyz, port: http}}
          resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: martlet}
spec:
  selector: {app: martlet}
  ports: [{name: http, port: 8080, targetPort: http}]
