# The whole stack on one machine. It needs three secrets in .env: see docs/operations.md.
name: rankwire

x-server: &server
  restart: unless-stopped
  logging:
    driver: local # Rotates, which the default driver does not.

x-health: &health
  interval: 10s
  timeout: 10s
  retries: 3
  start_period: 3m

x-rankwire: &rankwire
  <<: *server
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *rankwire
  stop_grace_period: 45s
  depends_on:
    kafka: { condition: service_healthy }
    redis: { condition: service_healthy }
  # A name without a value is passed on if .env or the shell sets it.
  environment: &settings
    RANKWIRE_KAFKA: kafka:19092
    RANKWIRE_REDIS: redis://redis:6379
    RANKWIRE_REDIS_PASSWORD: &redis-password ${RANKWIRE_REDIS_PASSWORD:?set it in .env, as docs/operations.md shows}
    RANKWIRE_PREFIX:
    RANKWIRE_SHARDS:
    RANKWIRE_REBUILD_SECONDS:
    RANKWIRE_SESSION_SECONDS:
    RANKWIRE_ACCEPT_TRUNCATED_LOG:
    RANKWIRE_LOG_LEVEL:
  healthcheck:
    <<: *health
    test:
      - CMD
      - python
      - -c
      - >-
        import http.client, sys;
        probe = http.client.HTTPConnection("127.0.0.1:7400");
        probe.request("GET", "/readyz");
        answer = probe.getresponse();
        print(answer.read().decode());
        sys.exit(answer.status != 200)

services:
  kafka:
    <<: *server
    image: apache/kafka:4.4.0
    stop_grace_period: 60s
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # Containers connect to STACK, and producers on this machine to HOST.
      KAFKA_LISTENERS: STACK://0.0.0.0:19092,HOST://0.0.0.0:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: STACK://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: STACK:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: STACK
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      # An early producer would make the events topic with a week's retention.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      # With no second broker to hold a copy, only the disk can make an ack durable.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 1
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: 1
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, "exec 3<> /dev/tcp/127.0.0.1/19092"]

  redis:
    <<: *server
    image: redis:8.2.2-bookworm
    command:
      - redis-server
      - --bind
      - 0.0.0.0
      - --port
      - "6379"
      - --dir
      - /data
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - *redis-password
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    environment:
      REDISCLI_AUTH: *redis-password
    healthcheck:
      <<: *health
      test: [CMD, redis-cli, -e, -p, "6379", ping]

  processor:
    <<: *service
    command: [serve, processor, --host, 0.0.0.0, --port, "7400"]

  worker:
    <<: *service
    command: [serve, worker, --host, 0.0.0.0, --port, "7400"]

  gateway:
    <<: *service
    command: [serve, gateway, --host, 0.0.0.0, --port, "7400"]
    ports: ["127.0.0.1:7400:7400"]
    environment:
      <<: *settings
      RANKWIRE_TOKEN: &token ${RANKWIRE_TOKEN:?set it in .env, as docs/operations.md shows}
      RANKWIRE_PRIVATE_READS:
      RANKWIRE_CORS_ORIGINS:

  demo:
    <<: *rankwire
    profiles: [demo]
    command: [demo]
    depends_on:
      gateway: { condition: service_healthy }
    environment:
      RANKWIRE_URL: http://gateway:7400
      RANKWIRE_TOKEN: *token

  prometheus:
    <<: *server
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=30d
      - --web.listen-address=0.0.0.0:9090
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    secrets: [token]
    healthcheck:
      <<: *health
      test: [CMD, promtool, query, instant, "http://127.0.0.1:9090", "1"]

  grafana:
    <<: *server
    image: grafana/grafana:12.3.1
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on:
      prometheus: { condition: service_healthy }
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env, as docs/operations.md shows}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/pipeline.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

secrets:
  token:
    environment: RANKWIRE_TOKEN

volumes:
  kafka:
  redis:
  prometheus:
  grafana:
