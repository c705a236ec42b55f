# What differs between the roles. pod.yaml adds what they share.
# There are no CPU limits: a throttled process stalls every request that it holds.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: spillway-catalog
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: catalog }
  template:
    metadata:
      labels: { app.kubernetes.io/component: catalog }
    spec:
      containers:
        - name: spillway
          env: [{ name: SPILLWAY_ROLES, value: catalog }]
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 512Mi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: spillway-catalog
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: catalog }
---
apiVersion: v1
kind: Service
metadata:
  name: spillway-catalog
spec:
  selector: { app.kubernetes.io/component: catalog }
  ports: [{ name: http, port: 8080, targetPort: http }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: spillway-gateway
spec:
  replicas: 3
  selector:
    matchLabels: { app.kubernetes.io/component: gateway }
  template:
    metadata:
      labels: { app.kubernetes.io/component: gateway }
    spec:
      containers:
        - name: spillway
          env: [{ name: SPILLWAY_ROLES, value: gateway }]
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 1Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: spillway-gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: gateway }
---
apiVersion: v1
kind: Service
metadata:
  name: spillway-gateway
spec:
  selector: { app.kubernetes.io/component: gateway }
  ports: [{ name: http, port: 8080, targetPort: http }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: spillway-push
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: push }
  template:
    metadata:
      labels: { app.kubernetes.io/component: push }
    spec:
      containers:
        - name: spillway
          env: [{ name: SPILLWAY_ROLES, value: push }]
          resources:
            requests: { cpu: 500m, memory: 2Gi }
            limits: { memory: 2Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: spillway-push
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: push }
---
apiVersion: v1
kind: Service
metadata:
  name: spillway-push
spec:
  selector: { app.kubernetes.io/component: push }
  ports: [{ name: http, port: 8080, targetPort: http }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: spillway-admin
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: admin }
  template:
    metadata:
      labels: { app.kubernetes.io/component: admin }
    spec:
      containers:
        - name: spillway
          env: [{ name: SPILLWAY_ROLES, value: admin }]
          resources:
            requests: { cpu: 250m, memory: 1Gi }
            limits: { memory: 1Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: spillway-admin
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: admin }
---
apiVersion: v1
kind: Service
metadata:
  name: spillway-admin
spec:
  selector: { app.kubernetes.io/component: admin }
  ports: [{ name: http, port: 8080, targetPort: http }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: spillway-worker
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: { app.kubernetes.io/component: worker }
    spec:
      containers:
        - name: spillway
          env: [{ name: SPILLWAY_ROLES, value: worker }]
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 1Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: spillway-worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: worker }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: spillway-scheduler
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: scheduler }
  template:
    metadata:
      labels: { app.kubernetes.io/component: scheduler }
    spec:
      containers:
        - name: spillway
          env: [{ name: SPILLWAY_ROLES, value: scheduler }]
          resources:
            requests: { cpu: 250m, memory: 1Gi }
            limits: { memory: 1Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: spillway-scheduler
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: scheduler }
