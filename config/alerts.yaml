# Prometheus rules for Gradespool. They expect the scrape job to be named gradespool.
groups:
  - name: gradespool
    rules:
      - alert: GradespoolUnreachable
        expr: up{job="gradespool"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "The API or its database does not answer, so students cannot hand in."}
      - alert: GradespoolNoNodeReady
        expr: gradespool_ready_cores == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Nothing is being graded. Submissions are kept; run gradectl doctor."}
      - alert: GradespoolLongWait
        expr: gradespool_queue_oldest_seconds > 600
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A submission has waited for over ten minutes. Add nodes."}
      - alert: GradespoolStranded
        expr: gradespool_queue_stranded > 0 and gradespool_ready_cores > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Work waits for labels that no ready node has."}
      - alert: GradespoolNodeUnfit
        expr: gradespool_nodes{state=~"trouble|silent"} > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A node is in the state {{ $labels.state }}; gradectl nodes says which and why."}
      - alert: GradespoolFaults
        expr: increase(gradespool_results_total{fault=~"service|grader"}[15m]) > 2
        labels: {severity: warning}
        annotations: {summary: "Submissions get no score, through a fault of the {{ $labels.fault }}."}
      - alert: GradespoolGradesUndelivered
        expr: gradespool_webhooks_failing > 0 or gradespool_scores_undelivered > 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "Grades are not reaching a platform; see gradespool.webhook_failures and undelivered_scores."}
      - alert: GradespoolAuditUnsealed
        expr: gradespool_audit_unsealed_seconds > 600
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The audit log is not being sealed."}
