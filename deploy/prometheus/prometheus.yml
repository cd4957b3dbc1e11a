global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # The alerts and dashboards need this job name, and a `service` label: processor, worker,
  # gateway, or `all` for `rankwire up`.
  - job_name: rankwire
    # With RANKWIRE_PRIVATE_READS, a gateway's /metrics needs the token.
    authorization:
      credentials_file: /run/secrets/token
    # Compose gives a service's name one address for each replica.
    dns_sd_configs:
      - names: [processor, worker, gateway]
        type: A
        port: 7400
        refresh_interval: 10s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service
