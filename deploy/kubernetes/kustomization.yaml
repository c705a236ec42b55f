# Needs a Secret named spillway, and your own image and host name: see docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: spillway
resources:
  - roles.yaml
  - ingress.yaml
patches:
  - path: pod.yaml
    target: { kind: Deployment }
labels:
  - pairs: { app.kubernetes.io/name: spillway }
    includeSelectors: true
images:
  - name: spillway
    newTag: 0.1.0
