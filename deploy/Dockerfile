# From the repository's root: docker build --file deploy/Dockerfile .
FROM python:3.11-slim-trixie
RUN apt-get update \
 && apt-get install --yes --no-install-recommends bubblewrap git \
 && rm -rf /var/lib/apt/lists/*
COPY . /opt/uhpkit
RUN pip install --no-cache-dir "/opt/uhpkit[acp,postgres]"
RUN useradd --create-home uhpkit && install --directory --owner uhpkit /data
USER uhpkit
ENV UHPKIT_DATA_DIR=/data UHPKIT_HOST=0.0.0.0 UHPKIT_METRICS_HOST=0.0.0.0
ENTRYPOINT ["uhpkit"]
