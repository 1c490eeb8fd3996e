# Example alert rules. Scrape /metrics with a key that has the scope metrics, as the job martlet:
#   - {job_name: martlet, authorization: {credentials_file: /etc/prometheus/martlet.key}, static_configs: [{targets: ["gateway:8080"]}]}
groups:
  - name: martlet
    rules:
      - alert: MartletDown
        expr: up{job="martlet"} == 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} does not answer."}
      - alert: MartletCannotStore
        expr: martlet_store_up == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "Sends are being refused. Is the disk full, or the database down?"}
      - alert: MartletDiskIsFilling
        expr: martlet_store_free_bytes < 128e6 or predict_linear(martlet_store_free_bytes[6h], 2 * 86400) < 0
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "The database's disk will soon be full. Add room, or shorten the retention."}
      - alert: MartletStoreIsDamaged
        expr: martlet_store_damaged == 1
        labels: {severity: page}
        annotations: {summary: "The database is damaged. Run martlet check --database."}
      - alert: MartletProviderDown
        expr: martlet_provider_up{environment="production"} == 0
        for: 5m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.app }} cannot send to {{ $labels.provider }}. GET /v1/apps says why."}
      - alert: MartletQueueIsOld
        expr: martlet_queue_oldest_seconds > 600
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "Pushes of {{ $labels.app }} have been due for over ten minutes."}
      - alert: MartletWebhookIsBehind
        expr: martlet_webhook_backlog > 1000
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "Webhook {{ $labels.webhook }} of {{ $labels.app }} is slow or down. Events are given up after a day."}
      - alert: MartletManyFailures
        expr: |
          sum by (app) (rate(martlet_deliveries_total{status=~"failed|expired"}[15m]))
            / sum by (app) (rate(martlet_deliveries_total[15m])) > 0.25
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "Over a quarter of the pushes of {{ $labels.app }} fail. The console lists the reasons."}
