# KEDA adds a node for each 40 cores' worth of runs that wait or are under way.
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: gradespool
spec:
  secretTargetRef:
    - {parameter: connection, name: gradespool, key: scaler}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: graderd
spec:
  scaleTargetRef: {name: graderd}
  # One node must stay: Moodle's runs do not wait for a new one, and the audit log needs sealing.
  minReplicaCount: 1
  maxReplicaCount: 20
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: {stabilizationWindowSeconds: 600}
  triggers:
    - type: postgresql
      authenticationRef: {name: gradespool}
      metadata:
        query: SELECT gradespool.backlog('{x86_64}')
        targetQueryValue: "40"
