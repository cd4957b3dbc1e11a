apiVersion: 1
providers:
  - name: Rankwire
    folder: Rankwire
    type: file
    options:
      path: /etc/grafana/dashboards
