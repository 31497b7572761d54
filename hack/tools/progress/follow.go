package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

const (
	modulePrefix = "github.com/katagate/katagate/"
	// slowTest is how many seconds a test must take to get a line of its own, so that a slow package is not silent.
	slowTest = 10
	// recapLines is how much of a long failure is repeated at the end, as the logs that a test adds bury its cause.
	recapLines = 30
)

// event is one line of "go test -json"; see "go doc cmd/test2json".
type event struct {
	Action  string
	Package string
	// Test is empty in an event about the whole package.
	Test    string
	Output  string
	Elapsed float64
}

func (e event) isEnd() bool { return e.Action == "pass" || e.Action == "fail" || e.Action == "skip" }

func (e event) name() string { return strings.TrimSpace(shorten(e.Package) + " " + e.Test) }

// topTest is the test that the event's subtest belongs to.
func (e event) topTest() string {
	name, _, _ := strings.Cut(e.Test, "/")
	return name
}

// run is what is known of one run of "go test".
type run struct {
	out     io.Writer
	elapsed func() time.Duration
	total   int
	// unfinished and failed name packages.
	unfinished, failed []string
	// held is each package's output, which is printed only after a failure.
	held    map[string][]event
	skipped int
	// recap has the start of each long failure.
	recap []string
}

// follow reports on the events as they come. It fails unless every package passes.
func follow(events io.Reader, out io.Writer, packages []string, now func() time.Time) error {
	start := now()
	r := &run{
		out:        out,
		elapsed:    func() time.Duration { return now().Sub(start).Round(time.Second) },
		total:      len(packages),
		unfinished: slices.Clone(packages),
		held:       map[string][]event{},
	}
	fmt.Fprintf(out, "Testing %d packages\n", r.total)
	for decoder := json.NewDecoder(events); ; {
		var e event
		err := decoder.Decode(&e)
		if errors.Is(err, io.EOF) {
			return r.end()
		}
		if err != nil {
			return fmt.Errorf("reading the output of go test -json: %w", err)
		}
		r.take(e)
	}
}

func (r *run) take(e event) {
	switch {
	case e.Action == "build-output":
		fmt.Fprint(r.out, e.Output)
	case e.Action == "output":
		r.held[e.Package] = append(r.held[e.Package], e)
	case e.isEnd() && e.Test == "":
		r.endPackage(e)
	case e.isEnd() && e.Test == e.topTest():
		r.endTest(e)
	}
}

func (r *run) endTest(end event) {
	r.release(end, func(output event) bool { return output.topTest() == end.Test })
	if end.Action == "skip" {
		r.skipped++
	}
	if end.Action == "fail" || end.Elapsed >= slowTest {
		r.announce(end)
	}
}

// endPackage also releases the output of tests that never ended, as after a panic or a timeout.
func (r *run) endPackage(end event) {
	r.release(end, func(event) bool { return true })
	r.unfinished = slices.DeleteFunc(r.unfinished, func(name string) bool { return name == end.Package })
	if end.Action == "fail" {
		r.failed = append(r.failed, end.Package)
	}
	r.announce(end)
}

// release drops the output that belongs to what has ended, and first prints it if that has failed.
func (r *run) release(end event, belongs func(event) bool) {
	var lines []string
	for _, output := range r.held[end.Package] {
		isMarker := strings.HasPrefix(output.Output, "=== ") // such as "=== RUN"
		if end.Action == "fail" && belongs(output) && !isMarker {
			lines = append(lines, output.Output)
		}
	}
	fmt.Fprint(r.out, strings.Join(lines, ""))
	if len(lines) > recapLines {
		r.recap = append(r.recap, "\nThe output of "+end.name()+" began:\n"+strings.Join(lines[:recapLines], ""))
	}
	r.held[end.Package] = slices.DeleteFunc(r.held[end.Package], belongs)
}

func (r *run) announce(end event) {
	verdict := "ok"
	if end.Action == "fail" {
		verdict = "FAIL"
	}
	fmt.Fprintf(r.out, "[%2d/%d %6s] %-4s %s (%.0fs)\n", r.total-len(r.unfinished), r.total, r.elapsed(), verdict, end.name(), end.Elapsed)
}

func (r *run) end() error {
	fmt.Fprint(r.out, strings.Join(r.recap, ""))
	switch {
	case len(r.unfinished) > 0:
		return fmt.Errorf("no result came for %s", shorten(r.unfinished...))
	case len(r.failed) > 0:
		return fmt.Errorf("tests failed in %s", shorten(r.failed...))
	}
	fmt.Fprintf(r.out, "All %d packages passed in %s. Skipped tests: %d.\n", r.total, r.elapsed(), r.skipped)
	return nil
}

// shorten names packages as "go test" takes them in the checkout.
func shorten(packages ...string) string {
	return strings.ReplaceAll(strings.Join(packages, " "), modulePrefix, "./")
}
