# Two replicas on an existing PostgreSQL and S3. docs/scaling.md says how to make the Secret.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tailwise
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app: tailwise}
  template:
    metadata:
      labels: {app: tailwise}
    spec:
      # The pause before stopping, TAILWISE_DRAIN_SECONDS, and some to spare.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      # Or else the Service below would add TAILWISE_* variables of its own.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tailwise
          image: tailwise:cluster  # built with EXTRAS="postgres,s3"
          ports:
            - {name: http, containerPort: 8000}
          envFrom:
            - secretRef: {name: tailwise}
          env:
            # For each of the three child processes that take large work, within the limit below.
            - {name: TAILWISE_MAX_MEMORY_BYTES, value: "2147483648"}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {cpu: "2", memory: 8Gi}
          startupProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 2
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            preStop:  # while the Service stops sending requests here
              exec: {command: [sleep, "5"]}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: tailwise
spec:
  selector: {app: tailwise}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tailwise
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: tailwise}
