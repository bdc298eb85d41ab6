# Two gateways on one PostgreSQL. Put POSTGRES_PASSWORD in a .env file beside this one; see docs/postgres.md.
x-gateway: &gateway
  build: .
  init: true
  restart: unless-stopped
  # Runs get 20 seconds to finish their step.
  stop_grace_period: 30s
  environment:
    ATHAR_DATABASE_URL: postgres://athar@postgres/athar
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
  volumes: [home:/data]
  depends_on:
    postgres: { condition: service_healthy }

services:
  gateway-1:
    <<: *gateway
    ports: ["127.0.0.1:7420:7420"]

  gateway-2:
    <<: *gateway
    ports: ["127.0.0.1:7421:7420"]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: athar
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=athar]
      interval: 2s
      retries: 30

volumes:
  home:
  postgres:
