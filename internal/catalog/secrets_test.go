package catalog

import "testing"

func TestSecretsAreMasked(t *testing.T) {
	for text, want := range map[string]string{
		"See postgres://etl:p@ss/word@db:5432/shop.":                     "See postgres://etl:***@db:5432/shop.",
		"jdbc:sqlserver://db:1433;user=etl;Password=p@ss;encrypt=true":   "jdbc:sqlserver://db:1433;user=etl;Password=***;encrypt=true",
		"read_csv('https://x.example/a.csv?sv=1&sig=abc%3D')":            "read_csv('https://x.example/a.csv?sv=1&sig=***')",
		"dblink('host=db password=abc dbname=x', 'select 1')":            "dblink('host=db password=*** dbname=x', 'select 1')",
		"COPY t FROM 's3://b' CREDENTIALS 'aws_secret_access_key=abc'":   "COPY t FROM 's3://b' CREDENTIALS '***'",
		"CREDENTIALS = (AWS_KEY_ID = 'id' AWS_SECRET_KEY = 'a''bc')":     "CREDENTIALS = (AWS_KEY_ID = 'id' AWS_SECRET_KEY = '***')",
		"OPTIONS (user 'etl', password 'abc')":                           "OPTIONS (user 'etl', password '***')",
		"https://bi.example:8088/users/ana@example.com?tab=1":            "",
		"select * from t where a.token=b.token and kind = 'password'":    "",
		"When the guest's password was last changed, by mailto:a@b.test": "",
	} {
		if want == "" {
			want = text
		}
		equal(t, text, WithoutSecrets(text), want)
	}

	f, job := newFixture(t), NewID(Job, "airflow", "load")
	const secret, shown = "ftp://a:hunter2@b", "ftp://a:***@b"
	f.replace("lineage", []Node{{
		ID: job, URL: "https://hunter2@git.example/x?private_token=hunter2&ref=main", Description: secret, Body: secret, Definition: secret,
		Properties: map[string]string{"From": secret}, Columns: []Column{{Name: "a", Description: secret}},
	}})
	r := f.get(job)
	equal(t, "the link", r.URL, "https://git.example/x?ref=main")
	equal(t, "the texts", []string{r.Details.Description, r.Details.Body, r.Details.Definition, r.Details.Properties["From"], r.Columns[0].Description}, []string{shown, shown, shown, shown, shown})
	equal(t, "a search for it", f.search("hunter2").Total, 0)
}
