# The full stack on one machine. docs/deploying.md says how to make the four secrets that it needs.
name: spillway

x-settings: &settings
  SPILLWAY_DATABASE_URL: postgres://spillway:${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}@postgres/spillway
  SPILLWAY_REDIS_URL: redis://:${REDIS_PASSWORD:?make one with openssl rand -hex 32}@redis:6379
  SPILLWAY_ADMIN_KEY: ${SPILLWAY_ADMIN_KEY:?make one with openssl rand -hex 32}
  # The roles publish no ports, so the only caller from these ranges is nginx.
  SPILLWAY_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
  # Compose hands a container only the variables that are named here. Spillway takes an empty one as unset, and
  # does not start without either the JWTs' secret or a JWKS.
  SPILLWAY_JWT_SECRET: ${SPILLWAY_JWT_SECRET:-}
  SPILLWAY_JWKS_URL: ${SPILLWAY_JWKS_URL:-}
  SPILLWAY_JWKS_ISSUER: ${SPILLWAY_JWKS_ISSUER:-}
  SPILLWAY_JWKS_AUDIENCE: ${SPILLWAY_JWKS_AUDIENCE:-}
  SPILLWAY_JWT_ISSUER: ${SPILLWAY_JWT_ISSUER:-}
  SPILLWAY_JWT_AUDIENCE: ${SPILLWAY_JWT_AUDIENCE:-}
  SPILLWAY_JWT_BUYER_CLAIM: ${SPILLWAY_JWT_BUYER_CLAIM:-}
  SPILLWAY_BEACON_URL: ${SPILLWAY_BEACON_URL:-}
  SPILLWAY_BEACON_CHAIN: ${SPILLWAY_BEACON_CHAIN:-}
  SPILLWAY_QUEUE_URL: ${SPILLWAY_QUEUE_URL:-}
  SPILLWAY_PROCESSES: ${SPILLWAY_PROCESSES:-}
  SPILLWAY_LOG_LEVEL: ${SPILLWAY_LOG_LEVEL:-}
  SPILLWAY_ACCEPT_RISKS: ${SPILLWAY_ACCEPT_RISKS:-}
  OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: ${OTEL_EXPORTER_OTLP_TRACES_ENDPOINT:-}
  OTEL_EXPORTER_OTLP_HEADERS: ${OTEL_EXPORTER_OTLP_HEADERS:-}
  OTEL_TRACES_SAMPLER: ${OTEL_TRACES_SAMPLER:-}
  OTEL_TRACES_SAMPLER_ARG: ${OTEL_TRACES_SAMPLER_ARG:-}
  OTEL_SERVICE_NAME: ${OTEL_SERVICE_NAME:-}
  OTEL_RESOURCE_ATTRIBUTES: ${OTEL_RESOURCE_ATTRIBUTES:-}

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  ulimits:
    nofile: 131072
  # A drain may take 25 s.
  stop_grace_period: 30s

x-role: &role
  <<: *confined
  build:
    context: ..
    args:
      RUNTIME: ${RUNTIME:-node}
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  nginx:
    <<: *confined
    image: nginx:1.28-alpine
    user: nginx
    volumes: ["./nginx.conf:/etc/nginx/nginx.conf:ro"]
    ports:
      - "${BUYER_ADDRESS:-127.0.0.1:8080}:8080"
      - "127.0.0.1:8081:8081"
    depends_on:
      catalog: { condition: service_healthy }
      gateway: { condition: service_healthy }
      push: { condition: service_healthy }
      admin: { condition: service_healthy }

  catalog:
    <<: *role
    environment: { <<: *settings, SPILLWAY_ROLES: catalog }
  gateway:
    <<: *role
    environment: { <<: *settings, SPILLWAY_ROLES: gateway }
    deploy: { replicas: 3 }
  push:
    <<: *role
    environment: { <<: *settings, SPILLWAY_ROLES: push }
  admin:
    <<: *role
    environment: { <<: *settings, SPILLWAY_ROLES: admin }
  worker:
    <<: *role
    environment: { <<: *settings, SPILLWAY_ROLES: worker }
    deploy: { replicas: 2 }
  scheduler:
    <<: *role
    environment: { <<: *settings, SPILLWAY_ROLES: scheduler }

  postgres:
    image: postgres:17
    restart: unless-stopped
    # A Spillway process opens up to 14.
    command: [postgres, -c, max_connections=300]
    shm_size: 256m
    environment:
      POSTGRES_USER: spillway
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the temporary server that first sets the database up answers on the socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, spillway]
      interval: 2s
      start_period: 60s

  redis:
    image: redis:7.4
    restart: unless-stopped
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?make one with openssl rand -hex 32}
      - --maxmemory-policy
      - noeviction
      - --appendonly
      - "yes"
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?make one with openssl rand -hex 32}
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      start_period: 60s

volumes:
  postgres:
  redis:
