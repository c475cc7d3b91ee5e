module client

go 1.27

require cloud.google.com/go/bigquery v1.87.0
