apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: gradespool
resources: [graderd.yaml, api.yaml, scaler.yaml]
images:
  - {name: gradespool, newName: registry.example.edu/gradespool, newTag: 0.9.0}  # CHANGE
