// Runs jobs with Google's Java client, and prints what it saw as JSON.

import com.google.auth.oauth2.AccessToken;
import com.google.auth.oauth2.OAuth2Credentials;
import com.google.cloud.bigquery.*;
import com.google.gson.Gson;

final String PAGED_QUERY = "SELECT range AS n FROM range(2500)";

final BigQuery client =
    BigQueryOptions.newBuilder()
        .setProjectId(System.getenv("PROJECT"))
        .setHost(System.getenv("ENDPOINT"))
        .setCredentials(OAuth2Credentials.create(new AccessToken(System.getenv("TOKEN"), null)))
        .build()
        .getService();

/** Returns the first column of {@code result}, page by page. */
List<List<Long>> readPages(TableResult result) {
  var pages = new ArrayList<List<Long>>();
  for (var page = result; page != null; page = page.getNextPage()) {
    pages.add(page.streamValues().map(row -> row.get(0).getLongValue()).toList());
  }
  return pages;
}

String getErrorReason(Callable<?> action) throws Exception {
  try {
    action.call();
    return null;
  } catch (BigQueryException error) {
    return error.getReason();
  }
}

Job createJob(String sql) {
  return client.create(JobInfo.of(QueryJobConfiguration.of(sql)));
}

String cancelJob() throws Exception {
  var job = createJob("SELECT sleep_ms(600000)");
  job.cancel();
  return getErrorReason(job::waitFor);
}

void main() throws Exception {
  var answer = QueryJobConfiguration.newBuilder("SELECT @n + 1").addNamedParameter("n", QueryParameterValue.int64(41));
  var paged = QueryJobConfiguration.newBuilder(PAGED_QUERY).setMaxResults(1000L);
  var report = new LinkedHashMap<String, Object>();
  report.put("answer", readPages(client.query(answer.build())).getFirst().getFirst());
  report.put("queryPages", readPages(client.query(paged.build())));
  report.put("jobPages", readPages(createJob(PAGED_QUERY).getQueryResults(BigQuery.QueryResultsOption.pageSize(1000))));
  report.put("cancelReason", cancelJob());
  report.put("queryAffectedRows", client.query(QueryJobConfiguration.of("INSERT INTO acct VALUES (1), (2)")).getNumDmlAffectedRows());
  report.put("jobAffectedRows", createJob("INSERT INTO acct VALUES (3)").getQueryResults().getNumDmlAffectedRows());
  report.put("returnedIds", readPages(createJob("INSERT INTO acct VALUES (4) RETURNING id").getQueryResults()).getFirst());
  report.put("deleteTableReason", getErrorReason(() -> client.delete(TableId.of("main", "acct"))));
  report.put("tableType", client.getTable(TableId.of("main", "acct")).getDefinition().getType().name());
  IO.println(new Gson().toJson(report));
}
