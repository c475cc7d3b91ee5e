# Any image with Node.js 26 or later and npm, on glibc.
ARG BASE=docker.io/library/node:26-slim

FROM ${BASE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM ${BASE}
LABEL org.opencontainers.image.title=fairslot org.opencontainers.image.licenses=Apache-2.0
WORKDIR /app
RUN install -d -o 65532 -g 65532 /data
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/crds crds
COPY --from=build /app/dist dist
ENV NODE_ENV=production
# A number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["node", "/app/dist/operator/cli/main.js"]
CMD ["operator", "--data-dir=/data", "--listen=:8080"]
