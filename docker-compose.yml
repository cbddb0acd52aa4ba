# See docs/operations.md. Settings and passwords come from the file .env; no password has a default.
name: depression-cds

x-product: &product
  build: .
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  stop_grace_period: 15s
  # Docker's default logging driver never rotates its log files.
  logging: {driver: local}
  env_file: [{path: .env, required: false}]
  environment:
    CDS_BROKER_URL: redis://:${REDIS_PASSWORD:?put it in .env}@redis:6379/0
    CDS_DATABASE_URL: postgresql://cds:${POSTGRES_PASSWORD:?put it in .env}@postgres:5432/cds
    CDS_SITE: /site
    MPLCONFIGDIR: /tmp/matplotlib
  volumes:
    - ./site:/site:ro
  networks: [stores]
  depends_on:
    redis: {condition: service_healthy}
    postgres: {condition: service_healthy}

services:
  web:
    <<: *product
    command: [serve, --host, 0.0.0.0, --port, "8000", --workers, "${WEB_WORKERS:-2}"]
    # A reverse proxy on this host terminates TLS.
    ports: ["127.0.0.1:${WEB_PORT:-8000}:8000"]
    volumes:
      - ./site:/site:ro
      - ./keys:/keys:ro
    networks: [stores, outside]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz', timeout=5)
      interval: 15s
      start_period: 30s

  hook-worker:
    <<: *product
    command: [worker, --queue, hooks]
    scale: ${HOOK_WORKERS:-2}

  batch-worker:
    <<: *product
    command: [worker, --queue, batch]
    scale: ${BATCH_WORKERS:-1}
    # Under CPU contention, `web` and `hook-worker` take priority.
    cpu_shares: 128
    volumes:
      - ./site:/site:ro
      - jobs:/data

  # For `docker compose run --rm cli ...`. It shares /data with the batch workers.
  cli:
    <<: *product
    profiles: [cli]
    # Always rebuild: `up --build` skips this profile, and workers reject a job from an older image.
    pull_policy: build
    restart: "no"
    command: [doctor]
    volumes:
      - ./site:/site:ro
      - ./keys:/keys:ro
      - jobs:/data
    networks: [stores, outside]

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    # Persistence is disabled, because task messages contain charts.
    command:
      [redis-server, --save, "", --appendonly, "no", --requirepass, "${REDIS_PASSWORD:?put it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put it in .env}
    networks: [stores]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: cds
      POSTGRES_DB: cds
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    networks: [stores]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, cds]
      interval: 5s

  # For testing with simulated data. Plain HTTP is allowed only on loopback, so it shares the network
  # namespace of `web`, where its FHIR base URL is http://127.0.0.1:8080/fhir.
  hapi:
    image: hapiproject/hapi:v8.12.0-2
    profiles: [hapi]
    network_mode: service:web
    environment:
      SERVER_ADDRESS: 127.0.0.1

networks:
  stores: {internal: true}
  outside: {}

volumes:
  database: {}
  jobs: {}
