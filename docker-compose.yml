# The three secrets have no defaults. docs/deployment.md shows how to make them.

x-elude: &elude
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

x-stores: &stores
  ELUDE_DATABASE_URL: postgresql://elude:${POSTGRES_PASSWORD:?put a random one in .env}@postgres:5432/elude
  ELUDE_BROKER_URL: redis://:${REDIS_PASSWORD:?put a random one in .env}@redis:6379/0

x-often: &often
  interval: 10s
  timeout: 5s
  retries: 5
  start_period: 30s

services:
  api:
    <<: *elude
    command: [elude, serve, --host, 0.0.0.0, --port, "8642", --no-browser]
    environment:
      <<: *stores
      ELUDE_TOKEN: ${ELUDE_TOKEN:?put a random one in .env}
    ports: ["${ELUDE_PUBLISH:-127.0.0.1:8642}:8642"]
    volumes: ["data:/data", "kernels:/cache"]
    healthcheck:
      <<: *often
      # Past any proxy that Docker names in the container's environment.
      test: [CMD, env, "no_proxy=*", python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8642/healthz', timeout=4)"]

  worker:
    <<: *elude
    command: [elude, worker]
    environment:
      <<: *stores
      ELUDE_CONCURRENCY: ${ELUDE_CONCURRENCY:-}
      ELUDE_HEARTBEAT_FILE: /tmp/elude-heartbeat
    volumes: ["kernels:/cache"]
    healthcheck:
      <<: *often
      test: [CMD-SHELL, 'test -n "$$(find "$$ELUDE_HEARTBEAT_FILE" -mmin -0.5)"']

  redis:
    image: redis:7.4-alpine
    user: redis
    restart: unless-stopped
    # It holds only hints, so it keeps nothing on disk.
    command: [sh, -c, 'exec redis-server --port 6379 --save "" --requirepass "$$REDISCLI_AUTH"']
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put a random one in .env}
    healthcheck:
      <<: *often
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"]

  postgres:
    image: postgres:17-alpine
    user: postgres
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    shm_size: 256m
    environment:
      POSTGRES_USER: elude
      POSTGRES_DB: elude
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a random one in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *often
      # Over TCP, because the server that sets the database up listens on a socket file only.
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, elude]

volumes:
  data:
  kernels:
  postgres:
