apiVersion: v2
name: fairslot
description: Reservations, fair query queues and quotas for DuckDB, PostgreSQL and Trino
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.34.0-0"
keywords: [sql, queue, duckdb, postgresql, trino]
