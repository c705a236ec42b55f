# What runs the engine: node or bun.
ARG RUNTIME=node

FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
# The brokers' clients are optional peers. Made required, they survive the pruning, at their locked versions.
RUN npm run build \
    && npm pkg delete devDependencies peerDependenciesMeta scripts \
    && npm prune --ignore-scripts

FROM node:24-slim AS on-node
RUN ln -s /app/dist/cli/main.js /usr/local/bin/spillway

FROM oven/bun:1.5.0-slim AS on-bun
RUN printf '#!/bin/sh\nexec bun --no-env-file /app/dist/cli/main.js "$@"\n' > /usr/local/bin/spillway \
    && chmod 755 /usr/local/bin/spillway

FROM on-${RUNTIME}
ARG RUNTIME
ENV RUNTIME=${RUNTIME} NODE_ENV=production SPILLWAY_HOST=0.0.0.0 SPILLWAY_PORT=8080 SPILLWAY_DATA_DIR=/data
COPY --from=build /app/package.json /app/LICENSE /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN install -d -o 1000 -g 1000 -m 700 /data
# Holds SQLite when there is no database URL. Orders must not vanish with the container.
VOLUME /data
WORKDIR /data
# The image's `node` or `bun` user. Kubernetes can check runAsNonRoot only against a number.
USER 1000:1000
EXPOSE 8080
# Not /readyz: an unhealthy container is replaced, and without the database a new one could not serve sale pages.
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD "$RUNTIME" -e "fetch('http://127.0.0.1:' + process.env.SPILLWAY_PORT + '/healthz').then((r) => process.exit(r.ok ? 0 : 1))"
ENTRYPOINT ["spillway"]
CMD ["serve"]
