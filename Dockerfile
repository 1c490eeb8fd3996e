FROM swift:6.3.1-bookworm AS build
WORKDIR /src
COPY Makefile ./
COPY scripts/install-packages scripts/
# Swift's image has no make. The packages get a layer of their own, which a change to the sources leaves cached.
RUN scripts/install-packages make libpq-dev && make setup
COPY . .
RUN make install PREFIX=/out

FROM debian:bookworm-slim
# Debian removes a package's old versions at each security update, so pinning them would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates curl tzdata \
        libcctz2 libcurl4 libicu72 libjemalloc2 libnghttp2-14 libpq5 libsqlite3-0 libssl3 libstdc++6 libyaml-0-2 zlib1g \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --home-dir /data martlet \
    && install -d -o martlet -m 700 /data
COPY --from=build /out/bin/martlet /usr/local/bin/martlet
COPY config/docker.yaml /etc/martlet/martlet.yaml

USER 10001
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["martlet"]
CMD ["serve"]
