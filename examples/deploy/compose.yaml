# A gateway with its state on PostgreSQL. See docs/deploying.md.
services:
  gateway:
    build: ../..
    command: [serve, -c, /etc/crosswire/crosswire.yaml]
    environment:
      PGPASSWORD: ${DB_PASSWORD:?}
      STATE_KEY: ${STATE_KEY:?}
      METRICS_TOKEN: ${METRICS_TOKEN:?}
      SUPPORT_TOKEN: ${SUPPORT_TOKEN:?}
    ports: ["127.0.0.1:7420:7420"]
    volumes: ["./crosswire.yaml:/etc/crosswire/crosswire.yaml:ro"]
    cap_drop: [ALL]
    restart: unless-stopped
    stop_grace_period: 20s
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: crosswire
      POSTGRES_PASSWORD: ${DB_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, crosswire]
      interval: 2s
      retries: 30

volumes:
  database:
