package main

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"
)

const a, b = modulePrefix + "a", modulePrefix + "b"

func TestFollow(t *testing.T) {
	for name, test := range map[string]struct {
		events    []event
		want      string
		wantError string
	}{
		"a pass shows slow tests and no output": {
			events: []event{
				{Action: "output", Package: a, Test: "TestQuick", Output: "a log line\n"},
				{Action: "pass", Package: a, Test: "TestQuick", Elapsed: 1},
				{Action: "skip", Package: a, Test: "TestLong"},
				{Action: "pass", Package: a, Elapsed: 2},
				{Action: "pass", Package: b, Test: "TestSlow/part", Elapsed: 30},
				{Action: "pass", Package: b, Test: "TestSlow", Elapsed: 30},
				{Action: "pass", Package: b, Elapsed: 31},
			},
			want: "[ 1/2   1m0s] ok   ./a (2s)\n[ 1/2   2m0s] ok   ./b TestSlow (30s)\n[ 2/2   3m0s] ok   ./b (31s)\n" +
				"All 2 packages passed in 4m0s. Skipped tests: 1.\n",
		},
		"a failure shows only its own output": {
			events: []event{
				{Action: "output", Package: a, Test: "TestBad", Output: "=== RUN   TestBad\n"},
				{Action: "output", Package: a, Test: "TestBad/part", Output: "why it failed\n"},
				{Action: "output", Package: a, Test: "TestBadge", Output: "from a test that passes\n"},
				{Action: "fail", Package: a, Test: "TestBad"},
				{Action: "pass", Package: a, Test: "TestBadge"},
				{Action: "fail", Package: a},
				{Action: "pass", Package: b},
			},
			want:      "why it failed\n[ 0/2   1m0s] FAIL ./a TestBad (0s)\n[ 1/2   2m0s] FAIL ./a (0s)\n[ 2/2   3m0s] ok   ./b (0s)\n",
			wantError: "tests failed in ./a",
		},
		"the start of a long failure is repeated at the end": {
			events: slices.Concat(
				[]event{{Action: "output", Package: a, Test: "TestBad", Output: "why it failed\n"}},
				slices.Repeat([]event{{Action: "output", Package: a, Test: "TestBad", Output: "a log line\n"}}, 100),
				[]event{{Action: "fail", Package: a, Test: "TestBad"}, {Action: "fail", Package: a}, {Action: "pass", Package: b}},
			),
			want: "why it failed\n" + strings.Repeat("a log line\n", 100) +
				"[ 0/2   1m0s] FAIL ./a TestBad (0s)\n[ 1/2   2m0s] FAIL ./a (0s)\n[ 2/2   3m0s] ok   ./b (0s)\n" +
				"\nThe output of ./a TestBad began:\nwhy it failed\n" + strings.Repeat("a log line\n", recapLines-1),
			wantError: "tests failed in ./a",
		},
		"a timeout and a compiler's error are shown": {
			events: []event{
				{Action: "output", Package: a, Test: "TestHangs", Output: "panic: test timed out\n"},
				{Action: "fail", Package: a},
				{Action: "build-output", Output: "b.go:1: undefined: x\n"},
				{Action: "fail", Package: b},
			},
			want:      "panic: test timed out\n[ 1/2   1m0s] FAIL ./a (0s)\nb.go:1: undefined: x\n[ 2/2   2m0s] FAIL ./b (0s)\n",
			wantError: "tests failed in ./a ./b",
		},
		"a run that stops early has not passed": {
			events:    []event{{Action: "pass", Package: a}},
			want:      "[ 1/2   1m0s] ok   ./a (0s)\n",
			wantError: "no result came for ./b",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var in, out bytes.Buffer
			for _, e := range test.events {
				if err := json.NewEncoder(&in).Encode(e); err != nil {
					t.Fatal(err)
				}
			}
			var gotError string
			if err := follow(&in, &out, []string{a, b}, aMinuteEachLook()); err != nil {
				gotError = err.Error()
			}
			if got := strings.TrimPrefix(out.String(), "Testing 2 packages\n"); got != test.want {
				t.Errorf("printed:\n%s\nwant:\n%s", got, test.want)
			}
			if gotError != test.wantError {
				t.Errorf("the error is %q, want %q", gotError, test.wantError)
			}
		})
	}
}

func aMinuteEachLook() func() time.Time {
	var now time.Time
	return func() time.Time {
		now = now.Add(time.Minute)
		return now
	}
}
