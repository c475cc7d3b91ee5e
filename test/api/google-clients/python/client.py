"""Runs jobs with Google's Python client, and prints what it saw as JSON."""

import json
import os
from collections.abc import Callable

from google.api_core.exceptions import GoogleAPICallError
from google.cloud import bigquery
from google.cloud.bigquery import dbapi
from google.oauth2.credentials import Credentials

client = bigquery.Client(
    project=os.environ["PROJECT"],
    credentials=Credentials(os.environ["TOKEN"]),
    client_options={"api_endpoint": os.environ["ENDPOINT"]},
)
PAGED_QUERY = "SELECT range AS n FROM range(2500)"


def get_pages(rows: bigquery.table.RowIterator) -> list[list[int]]:
    return [[row.n for row in page] for page in rows.pages]


def get_error_reason(action: Callable[[], object]) -> str | None:
    try:
        action()
    except GoogleAPICallError as error:
        return error.errors[0]["reason"]
    return None


def cancel_job() -> str | None:
    job = client.query("SELECT sleep_ms(600000)")
    job.cancel()
    return get_error_reason(job.result)


def delete_with_dbapi() -> int:
    cursor = dbapi.connect(client, prefer_bqstorage_client=False).cursor()
    cursor.execute("DELETE FROM acct WHERE id = %(id)s", {"id": 2})
    return cursor.rowcount


def select_typed_parameters() -> list[str]:
    parameters = [
        bigquery.ScalarQueryParameter("j", "JSON", {"a": [1]}),
        bigquery.ScalarQueryParameter("d", "DATE", None),
    ]
    rows = client.query_and_wait(
        "SELECT json_object('k', @j) AS nested, @d AS day",
        job_config=bigquery.QueryJobConfig(query_parameters=parameters),
    )
    return [*next(iter(rows)), rows.schema[1].field_type]


answer_config = bigquery.QueryJobConfig(query_parameters=[bigquery.ScalarQueryParameter("n", "INT64", 41)])
paged_job = client.query(PAGED_QUERY)
report = {
    "answer": next(iter(client.query_and_wait("SELECT @n + 1", job_config=answer_config)))[0],
    "queryPages": get_pages(client.query_and_wait(PAGED_QUERY, page_size=1000)),
    "jobPages": get_pages(paged_job.result(page_size=1000)),
    "cancelReason": cancel_job(),
    "queryAffectedRows": client.query_and_wait("INSERT INTO acct VALUES (1), (2)").num_dml_affected_rows,
    "jobAffectedRows": client.query("INSERT INTO acct VALUES (3)").result().num_dml_affected_rows,
    "returnedIds": [row.id for row in client.query("INSERT INTO acct VALUES (4) RETURNING id").result()],
    "deleteTableReason": get_error_reason(lambda: client.delete_table("main.acct", not_found_ok=True)),
    "destinationRowCount": len(list(client.list_rows(paged_job.destination))),
    "dbapiRowCount": delete_with_dbapi(),
    "typedParameters": select_typed_parameters(),
    "projects": [project.project_id for project in client.list_projects()],
}
print(json.dumps(report))
