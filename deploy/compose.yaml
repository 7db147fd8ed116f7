# Copy judgecert.env.example to .env and fill it in, then: docker compose up --build --detach
name: judgecert

x-judgecert: &judgecert
  build: {context: .., dockerfile: deploy/Dockerfile}
  env_file: .env
  environment:
    DATABASE_URL: postgresql://judgecert:${POSTGRES_PASSWORD:?set it in .env}@postgres/judgecert
    REDIS_URL: redis://redis/0
  volumes: ["home:/var/lib/judgecert"]
  depends_on:
    postgres: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 40s
  init: true

services:
  web:
    <<: *judgecert
    command: [serve, --host, 0.0.0.0, --workers, "2"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
      start_period: 60s
  worker:
    <<: *judgecert
    command: [worker]
  beat:
    <<: *judgecert
    command: [beat]
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: judgecert
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, judgecert]
      interval: 5s
    restart: unless-stopped
  redis:
    image: redis:7
    command: [redis-server, --save, ""]  # It holds nothing that a sweep of the database cannot find again.
    restart: unless-stopped

volumes:
  home:
  database:
