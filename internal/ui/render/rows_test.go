package render_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/rivo/uniseg"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/internal/ui/render"
)

func TestTypesSurviveEveryFormat(t *testing.T) {
	p := fixture.New(t)
	const row = `select 9223372036854775807 as n, -1.0 as n, null as "=x", '' as e, '007' as t, x'00ff' as b,
		'=1+1' as f, 'a"|<' || char(27, 10, 155) as c`
	const object = `{"n":9223372036854775807,"n_2":-1.0,"=x":null,"e":"","t":"007","b":{"base64":"AP8="},` +
		`"f":"=1+1","c":"a\"|<\u001b\n\u009b"}`
	wanted := map[string]struct{ oneRow, noRows string }{
		"json":  {oneRow: "[" + object + "]\n", noRows: "[]\n"},
		"jsonl": {oneRow: object + "\n"},
		"csv": {
			oneRow: "n,n,'=x,e,t,b,f,c\n" +
				"9223372036854775807,-1.0,,\"\",\"007\",x'00ff','=1+1,\"a\"\"|<\x1b\n\u009b\"\n",
			noRows: "a\n",
		},
		"raw": {oneRow: "9223372036854775807\t-1.0\t\t\t007\t\x00\xff\t=1+1\ta\"|<\x1b\n\u009b\n"},
		"line": {
			oneRow: " n = 9223372036854775807\n n = -1.0\n=x = NULL\n e = \n t = 007\n b = x'00ff'\n" +
				" f = =1+1\n c = a\"|<\\x1b\\n\\u009b\n",
		},
		"markdown": {
			oneRow: "| n | n | =x | e | t | b | f | c |\n" +
				"| --- | --- | --- | --- | --- | --- | --- | --- |\n" +
				`| 9223372036854775807 | -1.0 | NULL |  | 007 | x'00ff' | =1+1 | a"\|&lt;\\x1b\\n\\u009b |` + "\n",
			noRows: "| a |\n| --- |\n",
		},
		"table": {
			oneRow: "                  n     n  =x    e  t    b        f     c\n" +
				"-------------------  ----  ----  -  ---  -------  ----  ----------------\n" +
				`9223372036854775807  -1.0  NULL     007  x'00ff'  =1+1  a"|<\x1b\n\u009b` + "\n",
			noRows: "a\n-\n",
		},
	}
	for format, want := range wanted {
		if got := p.Query(format, row); got != want.oneRow {
			t.Errorf("%s\n got: %q\nwant: %q", format, got, want.oneRow)
		}
		if got := p.Query(format, "select 1 as a where 0"); got != want.noRows {
			t.Errorf("%s without rows\n got: %q\nwant: %q", format, got, want.noRows)
		}
	}
}

func TestTableFitsATerminal(t *testing.T) {
	text := func(s string) reader.Value { return reader.Value{Kind: reader.Text, Bytes: []byte(s)} }
	for width := 12; width < 90; width++ {
		var output bytes.Buffer
		table := render.NewRows("table", render.Screen{Writer: &output, Width: width})
		testbed.Must(t, table.Columns([]string{"words", "mark", "detail"}))
		for _, name := range []string{"plain", "日本語のとても長い名前", "👩‍👩‍👧 é"} {
			testbed.Must(t, table.Row([]reader.Value{text(name), text("#"), text(strings.Repeat("long ", 20))}))
		}
		testbed.Must(t, table.End())
		columns := map[int]bool{}
		for line := range strings.SplitSeq(output.String(), "\n") {
			if before, _, found := strings.Cut(line, "#"); found {
				columns[uniseg.StringWidth(before)] = true
			}
			if uniseg.StringWidth(line) > width || len(columns) > 1 {
				t.Fatalf("at width %d:\n%s", width, &output)
			}
		}
	}
}

func TestATableNeverCutsATime(t *testing.T) {
	const at = "2026-03-04T11:00:00Z"
	var output bytes.Buffer
	rows := render.NewRows("table", render.Screen{Writer: &output, Width: 60})
	text := func(value string) reader.Value { return reader.Value{Kind: reader.Text, Bytes: []byte(value)} }
	testbed.Must(t, rows.Columns([]string{"since", "detail", "until"}))
	testbed.Must(t, rows.Row([]reader.Value{text(at), text(strings.Repeat("words ", 20)), text(at)}))
	testbed.Must(t, rows.End())
	if strings.Count(output.String(), at) != 2 {
		t.Error(output.String())
	}
}

func TestATableNeverCutsOrDropsWhatARowIsAbout(t *testing.T) {
	const at, subject = "2026-03-04T11:00:00Z", "prod-eu/argocd/checkout"
	text := func(value string) reader.Value { return reader.Value{Kind: reader.Text, Bytes: []byte(value)} }
	for width := 30; width < 130; width++ {
		var output bytes.Buffer
		rows := render.NewRows("table", render.Screen{Writer: &output, Width: width})
		testbed.Must(t, rows.Columns([]string{"since", "until", "subject", "detail"}))
		testbed.Must(t, rows.Row([]reader.Value{text(at), text(at), text(subject), text(strings.Repeat("words ", 20))}))
		testbed.Must(t, rows.End())
		row := strings.Split(output.String(), "\n")[2]
		if !strings.Contains(row, subject) || uniseg.StringWidth(row) > width {
			t.Fatalf("at width %d:\n%s", width, &output)
		}
	}
}
