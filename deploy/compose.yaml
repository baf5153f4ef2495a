# Two nodes on Postgres and Redis, behind a proxy that gets its own certificate. docs/install.md has the steps.
name: assent

x-node: &node
  build: ..
  image: assent
  restart: unless-stopped
  # A node has 20 seconds to finish what it has begun.
  # A node waits for the actions that it runs, which may take an hour.
  stop_grace_period: 65m
  ulimits:
    nofile: 65536
  environment:
    ASSENT_PUBLIC_URL: https://${DOMAIN:?set it in .env}
    ASSENT_SECRET_KEY: ${SECRET_KEY:?set it in .env}
    ASSENT_DATABASE_URL: postgres://assent:${POSTGRES_PASSWORD:?set it in .env}@postgres/assent
    ASSENT_REDIS_URL: redis://redis
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  one:
    <<: *node
    hostname: one
    volumes: ["one:/data", "files:/data/files"]
  two:
    <<: *node
    hostname: two
    volumes: ["two:/data", "files:/data/files"]

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    environment:
      POSTGRES_USER: assent
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, assent]
      interval: 2s
      retries: 30

  redis:
    image: redis:8
    restart: unless-stopped
    # A request that Redis has lost has expired, so Redis keeps them through a restart.
    command: [redis-server, --appendonly, "yes"]
    volumes: ["redis:/data"]

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      DOMAIN: ${DOMAIN}
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "proxy:/data"]

volumes:
  one:
  two:
  files:
  postgres:
  redis:
  proxy:
