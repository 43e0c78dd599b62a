# The API, with nginx beside it. Leave this out if your own web server has gradespool.fcgi.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gradespool-api
  labels: {app.kubernetes.io/name: gradespool-api}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: gradespool-api}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gradespool-api}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Both run as www-data.
      securityContext:
        runAsNonRoot: true
        runAsUser: 33
        runAsGroup: 33
        fsGroup: 33
        seccompProfile: {type: RuntimeDefault}
      # As a sidecar, it stops only after nginx has.
      initContainers:
        - name: api
          restartPolicy: Always
          image: gradespool
          command: [/usr/libexec/gradespool/gradespool.fcgi, --config, /settings/api.yaml]
          securityContext: &unprivileged
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
          volumeMounts:
            - {name: settings, mountPath: /settings, readOnly: true}
            - {name: socket, mountPath: /run/gradespool-api}
            - {name: uploads, mountPath: /tmp}
      containers:
        - name: nginx
          image: gradespool
          command: [nginx, -g, daemon off;]
          lifecycle:
            preStop:
              exec: {command: [sh, -c, sleep 5; nginx -s quit; sleep 20]}
          securityContext: *unprivileged
          ports: [{name: https, containerPort: 8443}]
          readinessProbe:
            httpGet: {path: /health, port: https, scheme: HTTPS}
          resources:
            requests: {cpu: 250m, memory: 128Mi}
          volumeMounts:
            - {name: site, mountPath: /etc/nginx/conf.d, readOnly: true}
            - {name: certificate, mountPath: /etc/ssl/gradespool, readOnly: true}
            - {name: run, mountPath: /run}
            - {name: socket, mountPath: /run/gradespool-api}
            - {name: bodies, mountPath: /var/lib/nginx}
      volumes:
        - name: settings
          secret:
            secretName: gradespool
            items: [{key: api.yaml, path: api.yaml}]
        - name: site
          configMap: {name: gradespool-site}
        - name: certificate
          secret:
            secretName: gradespool-tls
            items: [{key: tls.crt, path: cert.pem}, {key: tls.key, path: key.pem}]
        - {name: run, emptyDir: {}}
        - {name: socket, emptyDir: {}}
        - {name: uploads, emptyDir: {}}
        - {name: bodies, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: gradespool
spec:
  type: LoadBalancer
  # The allowlist needs the caller's own address.
  externalTrafficPolicy: Local
  selector: {app.kubernetes.io/name: gradespool-api}
  ports: [{name: https, port: 443, targetPort: https}]
