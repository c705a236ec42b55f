FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
# The brokers' clients are optional peers. Made required, they survive the pruning, at their locked versions.
RUN npm run build \
    && npm pkg delete devDependencies peerDependenciesMeta scripts \
    && npm prune --ignore-scripts

FROM node:24-slim
ENV NODE_ENV=production SPILLWAY_HOST=0.0.0.0 SPILLWAY_PORT=8080 SPILLWAY_DATA_DIR=/data
COPY --from=build /app/package.json /app/LICENSE /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN ln -s /app/dist/cli/main.js /usr/local/bin/spillway \
    && install -d -o 1000 -g 1000 -m 700 /data
# Holds SQLite when there is no database URL. Orders must not vanish with the container.
VOLUME /data
WORKDIR /data
# The image's `node` user. Kubernetes can check runAsNonRoot only against a number.
USER 1000:1000
EXPOSE 8080
# Not /readyz: an unhealthy container is replaced, and without the database a new one could not serve sale pages.
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["node", "-e", "fetch('http://127.0.0.1:' + process.env.SPILLWAY_PORT + '/healthz').then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["spillway"]
CMD ["serve"]
