# From the repository's root: docker build --file deploy/Dockerfile .
FROM python:3.11-slim-trixie
RUN apt-get update \
 && apt-get install --yes --no-install-recommends bubblewrap git ripgrep \
 && rm -rf /var/lib/apt/lists/*
# For agents, plugins' servers and environments. Debian's is too old for Claude's adapter.
COPY --from=node:24-trixie-slim /usr/local /usr/local

# The npm packages of the agents that you serve, with spaces between them.
ARG AGENTS=""
RUN if [ -n "$AGENTS" ]; then npm install --global $AGENTS && npm cache clean --force; fi

# Your harness, with its settings and its requirements, is the folder deploy/harness.
COPY . /opt/uhpkit
COPY deploy/harness /app
WORKDIR /app
RUN pip install --no-cache-dir --constraint /opt/uhpkit/constraints.txt \
    "/opt/uhpkit[acp,oidc,postgres]" --requirement requirements.txt

RUN useradd --create-home uhpkit && install --directory --owner uhpkit /data
USER uhpkit
ENV UHPKIT_DATA_DIR=/data UHPKIT_HOST=0.0.0.0 UHPKIT_METRICS_HOST=0.0.0.0
ENTRYPOINT ["uhpkit"]
