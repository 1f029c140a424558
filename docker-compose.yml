# Meshflow on one host. docs/deployment.md says what to put in .env first.
name: meshflow

x-meshflow: &meshflow
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 25s
  # Passes on the model's key, the MESHFLOW_SECRET_* values and any other setting.
  env_file:
    - path: .env
      required: false
  environment:
    MONGODB_URI: mongodb://mongodb:27017/meshflow?replicaSet=rs0
    TEMPORAL_ADDRESS: temporal:7233
    TEMPORAL_UI_URL: ${TEMPORAL_UI_URL:-http://127.0.0.1:8233}
    MESHFLOW_BASE_URL: ${MESHFLOW_BASE_URL:-http://127.0.0.1:4600}
    MESHFLOW_ADMIN_TOKEN: ${MESHFLOW_ADMIN_TOKEN:?put a secret of 24 characters or more in .env}
    MESHFLOW_HOST: 0.0.0.0
    MESHFLOW_PORT: 4600
    # For `docker compose exec serve meshflow …`.
    MESHFLOW_URL: http://127.0.0.1:4600
    MESHFLOW_TOKEN: ${MESHFLOW_ADMIN_TOKEN:?}
  depends_on:
    mongodb: { condition: service_healthy }
    temporal: { condition: service_healthy }

x-patience: &patience
  interval: 5s
  timeout: 10s
  retries: 12
  start_period: 30s

services:
  serve:
    <<: *meshflow
    command: [serve]
    # 3025 is the SMTP port of `mail`.
    ports: ['127.0.0.1:4600:4600', '127.0.0.1:3025:3025']
    healthcheck:
      <<: *patience
      test: [CMD, node, -e, "fetch(process.env.MESHFLOW_URL + '/api/health').then((r) => process.exit(r.ok ? 0 : 1))"]

  # A worker listens on no port. The health check of `serve` fails when none is polling.
  worker:
    <<: *meshflow
    command: [worker]
    deploy:
      replicas: 2

  # It has no password, so its port is not published.
  mongodb:
    image: mongo:8.0.19
    command:
      - --replSet=rs0
      - --bind_ip_all
      - --wiredTigerCacheSizeGB=0.5
      # Lets index pages stay dirty, so that an import does not write the same ones over and over.
      - --wiredTigerEngineConfigString=log=(file_max=10MB),eviction_dirty_target=50,eviction_dirty_trigger=70,eviction_updates_target=40,eviction_updates_trigger=60
    restart: unless-stopped
    volumes: ['mongodb:/data/db']
    healthcheck:
      <<: *patience
      # The first check also makes it a replica set of one.
      test:
        - CMD
        - mongosh
        - --quiet
        - --eval
        - >-
          try { rs.status() } catch { rs.initiate({ _id: 'rs0', members: [{ _id: 0, host: 'mongodb:27017' }] }) };
          quit(db.hello().isWritablePrimary ? 0 : 1)

  postgresql:
    image: postgres:16.10
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a password in .env}
    volumes: ['postgresql:/var/lib/postgresql/data']
    healthcheck:
      <<: *patience
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, temporal]

  temporal:
    image: temporalio/auto-setup:1.29.1
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgresql
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${POSTGRES_PASSWORD:?}
      DEFAULT_NAMESPACE_RETENTION: 720h
      TEMPORAL_ADDRESS: temporal:7233
    depends_on:
      postgresql: { condition: service_healthy }
    healthcheck:
      <<: *patience
      test: [CMD, temporal, operator, namespace, describe, --namespace, default]

  temporal-ui:
    image: temporalio/ui:2.34.0
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NOTIFY_ON_NEW_VERSION: 'false'
    ports: ['127.0.0.1:8233:8080']
    depends_on:
      temporal: { condition: service_healthy }

  # A mail server to try a mailbox with: user `demo`, address demo@example.test. It keeps nothing over a restart.
  mail:
    image: greenmail/standalone:2.1.3
    restart: unless-stopped
    environment:
      GREENMAIL_OPTS: >-
        -Dgreenmail.setup.test.smtp -Dgreenmail.setup.test.imap -Dgreenmail.hostname=0.0.0.0
        -Dgreenmail.users=demo:${MESHFLOW_SECRET_DEMO_MAIL:?put a password in .env}@example.test
    # Meshflow sends a password without TLS only over loopback, so this shares the network of `serve`.
    network_mode: service:serve
    healthcheck:
      <<: *patience
      test: [CMD, bash, -c, 'exec 3<>/dev/tcp/127.0.0.1/3143']

volumes:
  mongodb:
  postgresql:
