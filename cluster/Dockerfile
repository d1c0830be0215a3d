# From the repository's root: docker build -f cluster/Dockerfile -t scd-ray:0.3.0 .
FROM python:3.11-slim-bookworm

# KubeRay's probes call wget; Ray's cluster launcher needs rsync and ssh, and `ray stop` needs ps.
RUN apt-get update \
    && apt-get install -y --no-install-recommends openssh-client procps rsync wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 ray

WORKDIR /src
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY scd_ray scd_ray
COPY examples examples
COPY cluster/install.sh cluster/
RUN cluster/install.sh /opt/scd-ray \
    && ln -s /opt/scd-ray/bin/ray /opt/scd-ray/bin/scd-ray /usr/local/bin/ \
    && chown -R ray /opt/scd-ray/compiled

ENV PATH=/opt/scd-ray/bin:$PATH NUMBA_CACHE_DIR=/opt/scd-ray/compiled RAY_USAGE_STATS_ENABLED=0
# Ray's launcher puts the cluster's token here only if the image declares it.
ENV HOME=/home/ray
USER 1000
WORKDIR /home/ray
CMD ["scd-ray", "--help"]
