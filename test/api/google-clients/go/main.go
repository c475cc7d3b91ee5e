// Command client runs jobs with Google's Go client, and prints what it saw as JSON.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"

	"cloud.google.com/go/bigquery"
	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"
)

const pagedQuery = "SELECT range AS n FROM range(2500)"

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

// readPages returns the first column of rows, page by page.
func readPages(rows *bigquery.RowIterator) [][]int64 {
	rows.PageInfo().MaxSize = 1000
	var pages [][]int64
	var page []int64
	for {
		var row []bigquery.Value
		err := rows.Next(&row)
		if errors.Is(err, iterator.Done) {
			return pages
		}
		page = append(page, must(row, err)[0].(int64))
		if rows.PageInfo().Remaining() == 0 {
			pages, page = append(pages, page), nil
		}
	}
}

func getErrorReason(err error) string {
	if apiError, ok := errors.AsType[*googleapi.Error](err); ok {
		return apiError.Errors[0].Reason
	}
	return ""
}

func cancelJob(ctx context.Context, client *bigquery.Client) string {
	job := must(client.Query("SELECT sleep_ms(600000)").Run(ctx))
	must(job, job.Cancel(ctx))
	_, err := job.Wait(ctx)
	return getErrorReason(err)
}

func getAffectedRows(ctx context.Context, job *bigquery.Job) int64 {
	return must(job.Wait(ctx)).Statistics.Details.(*bigquery.QueryStatistics).NumDMLAffectedRows
}

func main() {
	ctx := context.Background()
	client := must(bigquery.NewClient(ctx, os.Getenv("PROJECT"),
		option.WithEndpoint(os.Getenv("ENDPOINT")+"/bigquery/v2/"),
		option.WithTokenSource(oauth2.StaticTokenSource(&oauth2.Token{AccessToken: os.Getenv("TOKEN")})),
	))
	runJob := func(sql string) *bigquery.Job { return must(client.Query(sql).Run(ctx)) }
	answer := client.Query("SELECT @n + 1")
	answer.Parameters = []bigquery.QueryParameter{{Name: "n", Value: 41}}

	report := map[string]any{
		"answer":            readPages(must(answer.Read(ctx)))[0][0],
		"queryPages":        readPages(must(client.Query(pagedQuery).Read(ctx))),
		"jobPages":          readPages(must(runJob(pagedQuery).Read(ctx))),
		"cancelReason":      cancelJob(ctx, client),
		"queryAffectedRows": getAffectedRows(ctx, must(client.Query("INSERT INTO acct VALUES (1), (2)").Read(ctx)).SourceJob()),
		"jobAffectedRows":   getAffectedRows(ctx, runJob("INSERT INTO acct VALUES (3)")),
		"returnedIds":       readPages(must(runJob("INSERT INTO acct VALUES (4) RETURNING id").Read(ctx)))[0],
		"deleteTableReason": getErrorReason(client.Dataset("main").Table("acct").Delete(ctx)),
	}
	must(report, json.NewEncoder(os.Stdout).Encode(report))
}
