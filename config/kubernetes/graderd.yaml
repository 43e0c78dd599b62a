# The grading nodes. docs/kubernetes.md says which Secret they need.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: graderd
  labels: {app.kubernetes.io/name: graderd}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: graderd}
  template:
    metadata:
      labels: {app.kubernetes.io/name: graderd}
    spec:
      # Scaling down sends SIGTERM, on which graderd takes no more runs and ends those under way.
      terminationGracePeriodSeconds: 900
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: graderd
          image: gradespool
          command: [graderd, --config, /settings/graderd.yaml]
          # It starts containers of its own, with cgroups.
          securityContext: {privileged: true}
          # A limit on CPU would only make runs wait. Keep `workers` and `memory` in the settings within these.
          resources:
            requests: {cpu: "4", memory: 8Gi}
            limits: {memory: 8Gi}
          volumeMounts:
            - {name: settings, mountPath: /settings, readOnly: true}
            - {name: images, mountPath: /var/lib/gradespool}
      volumes:
        - name: settings
          secret:
            secretName: gradespool
            defaultMode: 0400
            items: [{key: graderd.yaml, path: graderd.yaml}]
        - name: images
          emptyDir: {}
