# Two replicas and two workers behind nginx, which serve what harness/uhpkit.toml names.
# Needs UHP_API_KEY and POSTGRES_PASSWORD (letters and digits).
x-uhpkit: &uhpkit
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    # args: {AGENTS: "@agentclientprotocol/codex-acp@2.13.0"}
  environment:
    UHPKIT_DATABASE: postgresql://uhpkit:${POSTGRES_PASSWORD:?}@postgres/uhpkit
    UHPKIT_METRICS_PORT: "9100"
    UHP_API_KEY: ${UHP_API_KEY:?}
    # OPENAI_API_KEY: ${OPENAI_API_KEY:?}
    # Only nginx can reach the replicas, so its X-Forwarded-Proto is believed.
    FORWARDED_ALLOW_IPS: "*"
  volumes: [data:/data]
  depends_on:
    postgres: {condition: service_healthy}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:9100/readyz')"]
    interval: 5s
  init: true
  restart: unless-stopped
  stop_grace_period: 40s
  # For the sandbox, which makes namespaces of its own. On Ubuntu, see docs/installing.md.
  # security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: uhpkit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=uhpkit]
      interval: 2s
      retries: 30
    restart: unless-stopped
  replica: {<<: *uhpkit, command: [serve], scale: 2}
  worker: {<<: *uhpkit, command: [worker], scale: 2}
  nginx:
    image: nginx:stable
    ports: ["127.0.0.1:8080:8080"]
    volumes: [./nginx.conf:/etc/nginx/conf.d/default.conf:ro]
    depends_on: [replica]
    restart: unless-stopped

volumes:
  data:
  database:
