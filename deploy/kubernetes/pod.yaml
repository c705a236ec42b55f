# Patched into every Deployment.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-role
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    spec:
      automountServiceAccountToken: false
      # Services are found by DNS. Their variables would also land among the SPILLWAY_* settings.
      enableServiceLinks: false
      # The preStop pause, and then up to 25 s of draining.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: spillway }
          matchLabelKeys: [app.kubernetes.io/component]
      containers:
        - name: spillway
          image: spillway
          ports: [{ name: http, containerPort: 8080 }]
          envFrom:
            - secretRef: { name: spillway }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          # The port opens after the migration, which may have to wait for another pod's.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 90
          # Patient, because a restart is the worst thing to do to a process that is merely busy.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
          lifecycle:
            # Requests keep arriving until every proxy has heard that the pod is going.
            preStop:
              exec: { command: [sleep, "10"] }
